import { sql } from "kysely";
import type { RecordedQuery } from "../core/advice.js";
import type { Store } from "./schema.js";

const MOST_SHAPES = 50;
/** Shared among the shapes by their frequency. Every layout runs them all. */
const REPLAYS = 60;
const LEAST_REPLAYS = 2;

/** The commonest queries on a table, each with runs from all over the period. Their text is untrusted and personal. */
export async function readWorkload(
  store: Store,
  source: string,
  table: string,
  days: number,
): Promise<RecordedQuery[]> {
  const recent = sql`span.source = ${source} AND NOT span.failed
    AND span.started_at > now() - make_interval(days => ${days})
    AND (span.table_name IS NULL OR lower(span.table_name) = lower(${table}))`;
  const { rows: shapes } = await sql<Omit<RecordedQuery, "replays">>`
    SELECT query_hash AS hash, coalesce(normalised_text, '') AS text, spans, named AS "namesTable"
    FROM (
      SELECT query_hash, bool_or(table_name IS NOT NULL) AS named, count(*) AS spans
      FROM prunewatch.spans AS span WHERE ${recent} GROUP BY query_hash
    ) AS shape LEFT JOIN prunewatch.queries USING (query_hash)
    ORDER BY named DESC, spans DESC, query_hash LIMIT ${MOST_SHAPES}`.execute(store);
  const total = shapes.reduce((sum, { spans }) => sum + spans, 0);
  const wanted = shapes.map(({ spans }) => Math.max(LEAST_REPLAYS, Math.round((REPLAYS * spans) / total)));
  const { rows: samples } = await sql<{ query_hash: string; replay: string }>`
    SELECT query_hash, replay FROM (
      SELECT query_hash, sample.id, wanted,
        row_number() OVER (PARTITION BY query_hash ORDER BY md5(span.trace_id || span.span_id)) AS place
      FROM prunewatch.samples AS sample
      JOIN prunewatch.spans AS span USING (started_at, trace_id, span_id)
      JOIN unnest(${shapes.map(({ hash }) => hash)}::text[], ${wanted}::int[]) AS shape (query_hash, wanted) USING (query_hash)
      WHERE ${recent} AND EXISTS (SELECT FROM prunewatch_private.replays WHERE sample_id = sample.id)
    ) AS chosen JOIN prunewatch_private.replays ON sample_id = chosen.id
    WHERE place <= wanted ORDER BY place`.execute(store);
  return shapes.map((shape) => ({
    ...shape,
    replays: samples.filter(({ query_hash }) => query_hash === shape.hash).map(({ replay }) => JSON.parse(replay)),
  }));
}
