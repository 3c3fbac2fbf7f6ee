import { sql } from "kysely";
import type { Reason } from "../core/verdict.js";
import type { Store } from "./schema.js";

const RECENT = 10_000;

export interface Replayability {
  spans: number;
  replayable: number;
  obstacles: { reason: Reason; detail: string; spans: number; example: string | null }[];
}

/**
 * What stops the newest spans from being replayed. Some obstacles are plain when a span arrives. Others show only in a
 * rerun, so each span also inherits the newest verdict on its query.
 */
export async function readReplayability(store: Store): Promise<Replayability> {
  const { rows } = await sql<{ reason: Reason | null; detail: string; spans: number; example: string | null }>`
    WITH recent AS (
      SELECT source, coalesce(table_name, '') AS table_name, query_hash, obstacle_reason, obstacle_detail
      FROM prunewatch.spans ORDER BY started_at DESC LIMIT ${RECENT}
    ), newest AS (
      SELECT DISTINCT ON (1, 2, 3) source, coalesce(table_name, '') AS table_name, query_hash, reason, detail
      FROM (SELECT * FROM prunewatch.verdicts ORDER BY sample_id DESC LIMIT ${RECENT}) AS verdicts
      JOIN prunewatch.sampled_spans USING (sample_id)
      WHERE obstacle_reason IS NULL AND reason IS DISTINCT FROM 'shed' ORDER BY 1, 2, 3, sample_id DESC
    ), stopped AS (
      SELECT * FROM newest WHERE reason NOT IN ('data_changed', 'context_differs')
    )
    SELECT coalesce(obstacle_reason, reason) AS reason, coalesce(obstacle_detail, detail) AS detail,
      count(*) AS spans, min(normalised_text) AS example
    FROM recent LEFT JOIN stopped USING (source, table_name, query_hash) LEFT JOIN prunewatch.queries USING (query_hash)
    GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2`.execute(store);
  return {
    spans: rows.reduce((total, { spans }) => total + spans, 0),
    replayable: rows.find(({ reason }) => reason === null)?.spans ?? 0,
    obstacles: rows.flatMap(({ reason, ...rest }) => (reason ? { reason, ...rest } : [])),
  };
}
