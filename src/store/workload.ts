import { sql } from "kysely";
import type { RecordedQuery } from "../core/advice.js";
import { after } from "./after.js";
import type { Store } from "./schema.js";

const MOST_SHAPES = 50;
/** Shared among the shapes by their frequency. Every layout runs them all. */
const REPLAYS = 60;
const LEAST_REPLAYS = 2;
/** Of each shape and day, replays are chosen among this many of the newest samples. */
const SAMPLES_OF_DAY = 500;

/** The commonest queries on a table, each with runs from all over the period. Their text is untrusted and personal. */
export async function readWorkload(
  store: Store,
  source: string,
  table: string,
  days: number,
): Promise<RecordedQuery[]> {
  const since = sql`now() - make_interval(days => ${days})`;
  const ofTable = sql`source = ${source} AND lower(coalesce(table_name, '(unknown)')) IN ('(unknown)', lower(${table}))`;
  const { rows: shapes } = await sql<Omit<RecordedQuery, "replays">>`
    SELECT query_hash AS hash, coalesce(normalised_text, '') AS text, spans, named AS "namesTable"
    FROM (
      SELECT query_hash, bool_or(table_name <> '(unknown)') AS named, sum(spans - failures)::bigint AS spans
      FROM prunewatch_views.shapes(${since}, '3000-01-01') WHERE ${ofTable} AND spans > failures GROUP BY query_hash
    ) AS shape LEFT JOIN prunewatch.queries USING (query_hash)
    ORDER BY named DESC, spans DESC, query_hash LIMIT ${MOST_SHAPES}`.execute(store);
  const total = shapes.reduce((sum, { spans }) => sum + spans, 0);
  const wanted = shapes.map(({ spans }) => Math.max(LEAST_REPLAYS, Math.round((REPLAYS * spans) / total)));
  const { rows: samples } = await sql<{ query_hash: string; replay: string }>`
    SELECT query_hash, replay FROM (
      SELECT query_hash, sample_id, wanted, row_number() OVER (PARTITION BY query_hash ORDER BY md5(trace_id || span_id)) AS place
      FROM unnest(${shapes.map(({ hash }) => hash)}::text[], ${wanted}::int[]) AS shape (query_hash, wanted),
        generate_series(greatest(${since}, (SELECT min(started_at) FROM prunewatch.samples)), ${after(3600)}, '24 hours') AS day,
        LATERAL (
          SELECT sample_id, trace_id, span_id FROM prunewatch.sampled_spans AS span
          WHERE query_hash = shape.query_hash AND started_at >= day AND started_at < day + interval '24 hours'
            AND ${ofTable} AND NOT failed AND EXISTS (SELECT FROM prunewatch_private.replays WHERE sample_id = span.sample_id)
          ORDER BY started_at DESC LIMIT ${SAMPLES_OF_DAY}) AS newest
    ) AS chosen JOIN prunewatch_private.replays USING (sample_id)
    WHERE place <= wanted ORDER BY place`.execute(store);
  return shapes.map((shape) => ({
    ...shape,
    replays: samples.filter(({ query_hash }) => query_hash === shape.hash).map(({ replay }) => JSON.parse(replay)),
  }));
}
