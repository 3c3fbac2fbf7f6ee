// A reader gets the widest sums that lie within its range and are up to date, and the spans themselves for the rest.
// Where those are too many, it gets each minute as it was last summed, and a count of the spans that have come since.

import { TOTALS, VERSION } from "./0007-rollups.js";

const MOST_SPANS_READ = 20_000;

const startOf = (time: string, width: string): string => `date_bin(make_interval(secs => ${width}), ${time}, 'epoch')`;

const WITHIN = "time >= lower(piece.during) AND time < upper(piece.during)";
const ROLLED = `width = piece.width AND (sealed OR NOT piece.only_sealed) AND ${WITHIN}`;

type Queries = Partial<Record<"spans" | "sums" | "unsummed", string>>;

/**
 * Each piece gets a plan of its own, which is how it comes to read one partition, and by its index. Any join but a nested
 * loop would go through all the samples for its sake.
 */
function reader(name: string, parameters: string, step: string, queries: Queries): string {
  const branches = Object.entries(queries).map(
    ([kind, query]) => `IF piece.kind = '${kind}' THEN RETURN QUERY ${query}; END IF;`,
  );
  return `CREATE FUNCTION prunewatch_views.${name}(since timestamptz, until timestamptz${parameters})
    RETURNS SETOF prunewatch.span_${name} LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '32MB'
    SET max_parallel_workers_per_gather = 0 SET random_page_cost = 1.1
    SET enable_hashjoin = off SET enable_mergejoin = off AS $$
    #variable_conflict use_column
    DECLARE piece record;
    BEGIN
      FOR piece IN SELECT * FROM prunewatch.pieces(since, until, ${step}, exact => false) LOOP
        ${branches.join("\n")}
      END LOOP;
    END $$`;
}

const OF_SHAPE = "(only_hash IS NULL OR query_hash = only_hash)";

export const statements = [
  // A sum belongs to the piece in which its period starts.
  `CREATE FUNCTION prunewatch.pieces(since timestamptz, until timestamptz, step_ms bigint, exact boolean)
  RETURNS TABLE (kind text, width integer, only_sealed boolean, during tstzrange) LANGUAGE plpgsql STABLE AS $$
  DECLARE
    rest tstzmultirange := tstzmultirange(tstzrange(least(since, until), until));
    stale timestamptz[] := ARRAY(SELECT DISTINCT time FROM prunewatch.stale_periods AS marks WHERE marks.width = 60);
    summed tstzmultirange;
    first timestamptz;
    unread bigint;
  BEGIN
    FOREACH width IN ARRAY ARRAY[86400, 3600, 300, 60] LOOP
      IF step_ms % (1000 * width) = 0 THEN
        first := ${startOf("since + make_interval(secs => width) - interval '1 microsecond'", "width")};
        SELECT rest * tstzmultirange(tstzrange(first, greatest(first, ${startOf("until", "width")})))
            - coalesce(range_agg(tstzrange(start, start + make_interval(secs => width))), '{}')
          INTO summed FROM (
            SELECT ${startOf("time", "pieces.width")} AS start FROM unnest(stale) AS time
            UNION SELECT ${startOf("time", "pieces.width")} FROM prunewatch.stale_periods AS marks
            WHERE marks.width > 60 AND marks.width <= pieces.width) AS starts;
      ELSE summed := '{}';
      END IF;
      RETURN QUERY SELECT 'sums', width, false, unnest(summed);
      rest := rest - summed;
      -- Of a dropped day only the hours are left. Anything narrower there is of spans that came after the drop.
      IF width = 3600 THEN
        RETURN QUERY SELECT 'sums', width, true, part FROM unnest(rest) AS part, LATERAL (
          SELECT FROM prunewatch.rolled_totals AS sums
          WHERE sealed AND sums.width = 3600 AND time >= lower(part) AND time < upper(part) LIMIT 1) AS dropped;
      END IF;
    END LOOP;

    SELECT sum(spans) INTO unread FROM (
      SELECT spans FROM unnest(rest) AS part, LATERAL (
        SELECT spans FROM prunewatch.rolled_totals AS sums
        WHERE sums.width = 60 AND time > lower(part) - interval '1 minute' AND time < upper(part) OFFSET 0) AS sums
      UNION ALL
      SELECT spans FROM prunewatch.stale_periods WHERE tstzrange(time, time + interval '1 minute') && rest
      LIMIT ${MOST_SPANS_READ + 1}) AS counts;
    IF exact OR coalesce(unread, 0) <= ${MOST_SPANS_READ} THEN RETURN QUERY SELECT 'spans', 0, false, unnest(rest);
    ELSE RETURN QUERY SELECT name, 60, false, part FROM unnest(rest) AS part, unnest(ARRAY['sums', 'unsummed']) AS name;
    END IF;
  END $$`,

  reader("totals", ", step_ms bigint DEFAULT 0", "step_ms", {
    spans: `SELECT * FROM prunewatch.span_totals WHERE ${WITHIN}`,
    sums: `SELECT ${TOTALS} FROM prunewatch.rolled_totals WHERE ${ROLLED}`,
    unsummed: `SELECT (jsonb_populate_record(NULL::prunewatch.span_totals, jsonb_build_object(
        'time', time, 'source', coalesce(source, '(none)'), 'table_name', coalesce(table_name, '(unknown)'),
        'spans', sum(spans), 'coverage', 'unchecked', 'unchecked_reason', 'not_summed',
        'failures', 0, 'matches', 0, 'mismatches', 0, 'inconclusive', 0, 'verified', 0, 'runs', 0, 'unfiltered', 0))).*
      FROM prunewatch.stale_periods WHERE spans > 0 AND ${WITHIN} GROUP BY time, source, table_name`,
  }),

  reader("shapes", ", step_ms bigint DEFAULT 0, only_hash text DEFAULT NULL", "step_ms", {
    spans: `SELECT * FROM prunewatch.span_shapes WHERE ${WITHIN} AND ${OF_SHAPE}`,
    sums: `SELECT ${TOTALS}, query_hash, service, exposed_to FROM prunewatch.rolled_shapes WHERE ${ROLLED} AND ${OF_SHAPE}`,
  }),

  reader("histograms", "", "0", {
    spans: `SELECT * FROM prunewatch.span_histograms WHERE ${WITHIN}`,
    sums: `SELECT min(time), ${VERSION}, counter, max(value), sum(runs)::bigint FROM (
        SELECT time, ${VERSION}, counter, unnest(bucket_values) AS value, unnest(bucket_runs) AS runs
        FROM prunewatch.rolled_histograms WHERE ${ROLLED}) AS buckets
      GROUP BY ${VERSION}, counter, prunewatch.bucket_of(value)`,
  }),
];
