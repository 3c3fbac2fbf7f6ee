import { sql } from "kysely";
import type { ExposedShape, ExposureWindow, TableName } from "../../core/backfill.js";
import { eachOf } from "../rows-of.js";
import type { Store } from "../schema.js";

const SHAPES_LISTED = 200;

type ShapeRow = Omit<ExposedShape, "first_at" | "last_at"> & { first_at: Date; last_at: Date; total: number };

/**
 * Counts the spans since `from` that are filed under the table, or have one of the `shapes` that are known to read it.
 * The count goes into the ledger, so it reads every span that is not yet summed, but without working out its coverage.
 */
export async function readExposure(
  store: Store,
  table: TableName,
  shapes: string[],
  from: string,
): Promise<ExposureWindow> {
  const until = await readClock(store);
  const readsTable = sql`source = ${table.source}
    AND (lower(table_name) = lower(${table.table_name}) OR query_hash IN ${eachOf(shapes)})`;
  const { rows } = await sql<ShapeRow>`
    WITH pieces AS (
      SELECT kind, width AS piece_width, only_sealed, during, lower(during) AS since, upper(during) AS until
      FROM prunewatch.pieces(${from}::timestamptz, ${until}::timestamptz + interval '1 millisecond', 0, exact => true)
    ), counted(query_hash, service, spans, mismatches, first_at, last_at) AS (
      SELECT sums.* FROM pieces, LATERAL (
        SELECT query_hash, service, spans, mismatches, first_at, last_at FROM prunewatch.rolled_shapes
        WHERE width = piece_width AND (sealed OR NOT only_sealed) AND time >= since AND time < until AND ${readsTable}
        OFFSET 0) AS sums
      WHERE kind = 'sums'
      UNION ALL
      SELECT unsummed.* FROM pieces, LATERAL (
        SELECT query_hash, service, count(*), 0, min(started_at), max(started_at) FROM prunewatch.spans
        WHERE started_at >= since AND started_at < until AND ${readsTable} GROUP BY 1, 2) AS unsummed
      WHERE kind = 'spans'
      UNION ALL
      SELECT query_hash, service, 0, 1, started_at, started_at
      FROM prunewatch.verdicts JOIN prunewatch.sampled_spans AS span USING (sample_id)
      JOIN pieces ON kind = 'spans' AND started_at <@ during
      WHERE verdict = 'mismatch' AND ${readsTable} AND EXISTS (
        SELECT FROM prunewatch.spans WHERE (started_at, trace_id, span_id) = (span.started_at, span.trace_id, span.span_id)
        OFFSET 0)
    )
    SELECT query_hash, coalesce(min(normalised_text), '') AS query, sum(spans)::bigint AS runs,
      sum(mismatches)::bigint AS mismatches,
      coalesce(json_agg(DISTINCT service) FILTER (WHERE service IS NOT NULL), '[]') AS services,
      min(first_at) AS first_at, max(last_at) AS last_at, (sum(sum(spans)) OVER ())::bigint AS total
    FROM counted LEFT JOIN prunewatch.queries USING (query_hash)
    GROUP BY query_hash ORDER BY mismatches DESC, runs DESC, query_hash LIMIT ${SHAPES_LISTED}`.execute(store);
  const listed = rows.map(({ total, first_at, last_at, ...shape }) => ({
    ...shape,
    first_at: first_at.toISOString(),
    last_at: last_at.toISOString(),
  }));
  return { from, until, runs: rows[0]?.total ?? 0, shapes: listed };
}

/** The store's, since a reconciler whose clock is behind would leave the newest spans out. */
async function readClock(store: Store): Promise<string> {
  const { now } = await store.selectNoFrom(sql<Date>`now()`.as("now")).executeTakeFirstOrThrow();
  return now.toISOString();
}

/** Sums may have expired since the `earlier` count, so of each shape the larger count stands. */
export function withEarlier(now: ExposureWindow, earlier: ExposureWindow): ExposureWindow {
  const shapes = new Map(earlier.shapes.map((shape) => [shape.query_hash, shape]));
  for (const shape of now.shapes) {
    if (shape.runs >= (shapes.get(shape.query_hash)?.runs ?? 0)) shapes.set(shape.query_hash, shape);
  }
  const listed = [...shapes.values()].sort((a, b) => b.mismatches - a.mismatches || b.runs - a.runs);
  const runs = Math.max(
    now.runs,
    earlier.runs,
    listed.reduce((sum, shape) => sum + shape.runs, 0),
  );
  return { ...now, runs, shapes: listed };
}
