// Spans are summed by five minutes, by the hour and by the day. A reader gets the widest sums that lie within its range
// and are up to date, and the spans themselves for the rest. So it sees every commit, whether or not sums are being made.

const VERSION = "source, table_name, engine, cache_policy, layout_version";
const WIDTHS = "ARRAY[86400, 3600, 300]";

const startOf = (time: string, width: string): string => `date_bin(make_interval(secs => ${width}), ${time}, 'epoch')`;

/** Marks the periods of some spans. It only ever appends, so that no writer waits for another. */
function markStale(name: string, event: string, tables: string, times: string, first = ""): string[] {
  return [
    `CREATE FUNCTION prunewatch.${name}() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      ${first}
      INSERT INTO prunewatch.stale_periods (width, time) SELECT DISTINCT 300, ${startOf("time", "300")} FROM (${times}) AS times;
      RETURN NULL;
    END $$`,
    `CREATE TRIGGER ${name} AFTER ${event} REFERENCING ${tables} FOR EACH STATEMENT EXECUTE FUNCTION prunewatch.${name}()`,
  ];
}

/** Each piece gets a plan of its own, which is how a short one comes to use the index on time. */
function reader(
  name: string,
  parameters: string,
  step: string,
  returns: string,
  select: (rows: string) => string,
): string {
  const within = "time >= lower(piece.during) AND time < upper(piece.during)";
  return `CREATE FUNCTION prunewatch_views.${name}(${parameters}) RETURNS ${returns}
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan SET work_mem = '32MB' AS $$
    #variable_conflict use_column
    DECLARE piece record;
    BEGIN
      FOR piece IN SELECT * FROM prunewatch.pieces(since, until, ${step}) LOOP
        IF piece.width = 0 THEN RETURN QUERY ${select(`prunewatch.span_${name} WHERE ${within}`)};
        ELSE RETURN QUERY ${select(`prunewatch.rolled_${name} WHERE width = piece.width AND ${within}`)};
        END IF;
      END LOOP;
    END $$`;
}

const measured = (value: string, condition = "true"): string =>
  `(CASE WHEN NOT failed AND bytes_opened IS NOT NULL AND ${condition} THEN ${value} END)::float8`;
const COUNTS_ROWS = "rows_scanned > 0 AND rows_kept IS NOT NULL";
const COUNTS_GROUPS = "groups_considered > 0 AND groups_read IS NOT NULL";
const one = (condition: string): string => `coalesce(${condition}, false)::integer::bigint`;

const TOTALS = `time, ${VERSION}, query_hash, coverage, unchecked_reason, first_at, spans, matches, mismatches, inconclusive,
  verified, runs, unfiltered, bytes, wasted_bytes, rows_scanned, rows_kept, groups_considered, groups_read`;

export const statements = [
  // A failed query stopped early, so what it read says nothing about the layout.
  `CREATE VIEW prunewatch.span_totals AS
  SELECT started_at AS time, ${VERSION}, query_hash, coverage, unchecked_reason, started_at AS first_at, 1::bigint AS spans,
    ${one("verdict = 'match'")} AS matches,
    ${one("verdict = 'mismatch'")} AS mismatches,
    ${one("verdict = 'inconclusive'")} AS inconclusive,
    ${one("coverage IN ('rerun', 'metadata_sound') AND verdict IS DISTINCT FROM 'mismatch'")} AS verified,
    ${one("NOT failed AND bytes_opened IS NOT NULL")} AS runs,
    ${one("NOT failed AND bytes_opened IS NOT NULL AND rows_scanned IS NOT NULL AND rows_kept IS NULL")} AS unfiltered,
    ${measured("bytes_opened")} AS bytes,
    ${measured("bytes_opened * greatest(0, 1 - rows_kept / rows_scanned::float8)", COUNTS_ROWS)} AS wasted_bytes,
    ${measured("rows_scanned", COUNTS_ROWS)} AS rows_scanned,
    ${measured("rows_kept", COUNTS_ROWS)} AS rows_kept,
    ${measured("groups_considered", COUNTS_GROUPS)} AS groups_considered,
    ${measured("groups_read", COUNTS_GROUPS)} AS groups_read
  FROM prunewatch_views.spans`,

  `CREATE VIEW prunewatch.span_histograms AS
  SELECT started_at AS time, ${VERSION}, counter, value, 1::bigint AS runs
  FROM prunewatch_views.spans, LATERAL (VALUES ('bytes', bytes_opened), ('groups', groups_read)) AS counters(counter, value)
  WHERE NOT failed AND bytes_opened IS NOT NULL AND value IS NOT NULL`,

  ...["totals", "histograms"].flatMap((name) => [
    `CREATE TABLE prunewatch.rolled_${name} (width integer NOT NULL, LIKE prunewatch.span_${name})`,
    `CREATE INDEX ON prunewatch.rolled_${name} (width, time)`,
  ]),
  "CREATE INDEX awaiting_audit ON prunewatch.rolled_totals (source) WHERE width = 300 AND unchecked_reason = 'audit_pending'",

  `CREATE TABLE prunewatch.stale_periods (
    id bigint GENERATED ALWAYS AS IDENTITY,
    width integer NOT NULL,
    time timestamptz NOT NULL,
    marked_at timestamptz NOT NULL DEFAULT now()
  )`,

  ...markStale(
    "stale_by_spans",
    "INSERT ON prunewatch.spans",
    "NEW TABLE AS added",
    "SELECT started_at AS time FROM added",
  ),
  ...markStale(
    "stale_by_verdicts",
    "INSERT ON prunewatch.verdicts",
    "NEW TABLE AS added",
    "SELECT started_at AS time FROM added JOIN prunewatch.samples ON id = sample_id",
  ),
  // The lock waits for sums that are being made, which may have seen the snapshot as it was.
  ...markStale(
    "stale_by_audits",
    "UPDATE ON prunewatch.snapshots",
    "OLD TABLE AS before NEW TABLE AS after",
    `SELECT time FROM prunewatch.rolled_totals
      WHERE width = 300 AND unchecked_reason = 'audit_pending' AND source IN (SELECT source FROM after)`,
    `IF NOT EXISTS (SELECT FROM before JOIN after USING (source, snapshot)
        WHERE before.state <> after.state OR NOT before.flawed_columns @> after.flawed_columns) THEN RETURN NULL; END IF;
      PERFORM pg_advisory_xact_lock(hashtext('prunewatch.rollups'));`,
  ),

  `CREATE FUNCTION prunewatch.pieces(since timestamptz, until timestamptz, step_ms bigint)
  RETURNS TABLE (width integer, during tstzrange) LANGUAGE plpgsql STABLE AS $$
  DECLARE
    rest tstzmultirange := tstzmultirange(tstzrange(least(since, until), until));
    summed tstzmultirange;
    first timestamptz;
  BEGIN
    FOREACH width IN ARRAY ${WIDTHS} LOOP
      CONTINUE WHEN step_ms % (1000 * width) <> 0;
      first := ${startOf("since + make_interval(secs => width) - interval '1 microsecond'", "width")};
      SELECT rest * tstzmultirange(tstzrange(first, greatest(first, ${startOf("until", "width")})))
          - coalesce(range_agg(tstzrange(start, start + make_interval(secs => width))), '{}')
        INTO summed FROM (
          SELECT DISTINCT ${startOf("stale.time", "pieces.width")} AS start FROM prunewatch.stale_periods AS stale
          WHERE stale.width <= pieces.width) AS starts;
      RETURN QUERY SELECT width, unnest(summed);
      rest := rest - summed;
    END LOOP;
    RETURN QUERY SELECT 0, unnest(rest);
  END $$`,

  reader(
    "totals",
    "since timestamptz, until timestamptz, step_ms bigint DEFAULT 0",
    "step_ms",
    "SETOF prunewatch.span_totals",
    (rows) => `SELECT ${TOTALS} FROM ${rows}`,
  ),
  reader(
    "histograms",
    "since timestamptz, until timestamptz",
    "0",
    "SETOF prunewatch.span_histograms",
    (rows) => `SELECT time, ${VERSION}, counter, value, runs FROM ${rows}`,
  ),
];
