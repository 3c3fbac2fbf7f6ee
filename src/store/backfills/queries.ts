import { sql } from "kysely";
import type { TableName } from "../../core/backfill.js";
import { ALL_TIME, inUnsummedMinutes } from "../rollups.js";
import { eachOf } from "../rows-of.js";
import type { Store } from "../schema.js";

const TEXTS_PER_SHAPE = 3;
/** A shape's texts are chosen among this many of its newest samples. */
const SAMPLES_OF_SHAPE = 200;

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
  const others = eachOf(tables.map((name) => name.toLowerCase()).filter((name) => name !== table_name.toLowerCase()));
  const { rows } = await sql<RecordedQuery>`
    WITH readers AS NOT MATERIALIZED (
      SELECT sample_id AS id, query_hash, started_at, normalised_text, md5(replay) AS text_hash,
        coalesce(verdict = 'mismatch', false) AS has_mismatched
      FROM prunewatch.sampled_spans AS span
      JOIN prunewatch_private.replays USING (sample_id)
      LEFT JOIN prunewatch.queries USING (query_hash)
      LEFT JOIN prunewatch.verdicts USING (sample_id)
      WHERE source = ${source} AND obstacle_reason IS NULL AND (NOT failed OR verdict = 'mismatch')
        AND (lower(table_name) = lower(${table_name}) OR (table_name IS NULL AND normalised_text ~* ${joined})
          OR (lower(coalesce(table_name, '')) NOT IN ${others} AND replay ~ ${path}))
    ), recorded AS (
      SELECT *, id = ANY (${required}::bigint[]) AS is_required FROM (
        SELECT * FROM readers
        WHERE id = ANY (${required}::bigint[] || ARRAY(SELECT sample_id FROM prunewatch.verdicts WHERE verdict = 'mismatch'))
        UNION
        SELECT newest.* FROM (
          SELECT DISTINCT query_hash FROM (
            SELECT source, table_name, query_hash FROM prunewatch_views.shapes(${ALL_TIME})
            UNION
            SELECT source, table_name, query_hash FROM ${inUnsummedMinutes("prunewatch.samples")},
              LATERAL (SELECT * FROM prunewatch.sampled_spans WHERE sample_id = recent.id LIMIT 1) AS span) AS known
          WHERE source = ${source} AND lower(coalesce(table_name, '')) NOT IN ${others}) AS shape,
        LATERAL (
          SELECT * FROM readers WHERE query_hash = shape.query_hash ORDER BY started_at DESC LIMIT ${SAMPLES_OF_SHAPE}) AS newest
      ) AS found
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
