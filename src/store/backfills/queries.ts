import { sql } from "kysely";
import type { ExposedShape, ExposureWindow, TableName } from "../../core/backfill.js";
import { eachOf } from "../rows-of.js";
import type { Store } from "../schema.js";

const TEXTS_PER_SHAPE = 3;
const SHAPES_LISTED = 200;

const literally = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

export interface RecordedQuery {
  sample_id: number;
  query_hash: string;
  query: string;
  replay: string;
  /** How many there were to choose from. */
  candidates: number;
}

/**
 * The sampled queries that read a table: those filed under it, those that join it by name, and those whose text or
 * views name its `folder` and that are not filed under another of the source's `tables`.
 * First come the `required` samples, then texts that have mismatched, then each shape's newest.
 */
export async function readRecordedQueries(
  store: Store,
  { source, table_name, folder, tables }: TableName & { folder: string; tables: string[] },
  required: number[],
  limit: number,
): Promise<RecordedQuery[]> {
  const joined = `(from|join|,) (\\w+\\.)*"?${literally(table_name)}"?(\\W|$)`;
  const path = `${literally(JSON.stringify(folder).slice(1, -1))}[/']`;
  const { rows } = await sql<RecordedQuery>`
    WITH recorded AS (
      SELECT sample.id, query_hash, normalised_text, md5(replay) AS text_hash,
        sample.id::text IN ${eachOf(required)} AS is_required,
        coalesce(verdict.verdict = 'mismatch', false) AS has_mismatched
      FROM prunewatch_private.replays AS kept
      JOIN prunewatch.samples AS sample ON sample.id = kept.sample_id
      JOIN prunewatch.spans AS span USING (started_at, trace_id, span_id)
      LEFT JOIN prunewatch.queries USING (query_hash)
      LEFT JOIN prunewatch.verdicts AS verdict ON verdict.sample_id = sample.id
      WHERE span.source = ${source} AND obstacle_reason IS NULL AND (NOT failed OR verdict.verdict = 'mismatch')
        AND (lower(table_name) = lower(${table_name}) OR (table_name IS NULL AND normalised_text ~* ${joined}) 
          OR (replay ~ ${path} AND lower(coalesce(table_name, '')) NOT IN ${eachOf(tables.map((name) => name.toLowerCase()))}))
    ), texts AS (
      SELECT DISTINCT ON (text_hash) * FROM recorded ORDER BY text_hash, is_required DESC, has_mismatched DESC, id DESC
    ), ranked AS (
      SELECT *, row_number() OVER (PARTITION BY query_hash ORDER BY is_required DESC, has_mismatched DESC, id DESC) AS rank,
        count(*) OVER () AS candidates
      FROM texts
    ), chosen AS (
      SELECT *, row_number() OVER (ORDER BY is_required DESC, has_mismatched DESC, rank, id DESC) AS turn
      FROM ranked WHERE is_required OR rank <= ${TEXTS_PER_SHAPE} ORDER BY turn LIMIT ${limit}
    )
    SELECT id AS sample_id, query_hash, coalesce(normalised_text, '') AS query, replay, candidates
    FROM chosen JOIN prunewatch_private.replays ON sample_id = id ORDER BY turn`.execute(store);
  return rows;
}

/** Counts the spans since `from` that are filed under the table, or have one of the `shapes` that are known to read it. */
export async function readExposure(
  store: Store,
  table: TableName,
  shapes: string[],
  from: string,
): Promise<ExposureWindow> {
  const until = new Date().toISOString();
  const { rows } = await sql<
    Omit<ExposedShape, "first_at" | "last_at"> & { first_at: Date; last_at: Date; total: number }
  >`
    SELECT query_hash, coalesce(min(normalised_text), '') AS query, count(*) AS runs,
      count(*) FILTER (WHERE verdict = 'mismatch') AS mismatches,
      coalesce(json_agg(DISTINCT service) FILTER (WHERE service IS NOT NULL), '[]') AS services,
      min(started_at) AS first_at, max(started_at) AS last_at, (sum(count(*)) OVER ())::bigint AS total
    FROM prunewatch.spans
    LEFT JOIN prunewatch.queries USING (query_hash)
    LEFT JOIN (prunewatch.samples AS sample JOIN prunewatch.verdicts ON sample_id = sample.id) USING (started_at, trace_id, span_id)
    WHERE source = ${table.source} AND started_at BETWEEN ${from}::timestamptz AND ${until}::timestamptz
      AND (lower(table_name) = lower(${table.table_name})
        OR query_hash IN ${eachOf(shapes)})
    GROUP BY query_hash ORDER BY mismatches DESC, runs DESC, query_hash LIMIT ${SHAPES_LISTED}`.execute(store);
  const listed = rows.map(({ total, first_at, last_at, ...shape }) => ({
    ...shape,
    first_at: first_at.toISOString(),
    last_at: last_at.toISOString(),
  }));
  return { from, until, runs: rows[0]?.total ?? 0, shapes: listed };
}

/** Spans may have been deleted since the `earlier` count, so of each shape the larger count stands. */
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
