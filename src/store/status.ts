import { sql } from "kysely";
import type { Basis, Cause, Reason, Verdict } from "../core/verdict.js";
import type { Store } from "./schema.js";

const RECENT_MISMATCHES = 10;

export interface Status {
  spans: number;
  queued: number;
  verdicts: Record<Verdict, number>;
  /** Of the inconclusive verdicts. */
  reasons: Partial<Record<Reason, number>>;
  recent_mismatches: Mismatch[];
}

interface Mismatch {
  sample_id: number;
  decided_at: string;
  source: string;
  table: string | null;
  query: string | null;
  trace_id: string;
  basis: Basis;
  cause: Cause;
  detail: string;
}

/** One statement, so that all of it is as of one commit. */
export async function readStatus(store: Store): Promise<Status> {
  const { rows } = await sql<Status>`
    SELECT
      (SELECT count(*) FROM prunewatch.spans) AS spans,
      (SELECT count(*) FROM prunewatch.queue) AS queued,
      (SELECT json_build_object(
          'match', count(*) FILTER (WHERE verdict = 'match'),
          'mismatch', count(*) FILTER (WHERE verdict = 'mismatch'),
          'inconclusive', count(*) FILTER (WHERE verdict = 'inconclusive'))
        FROM prunewatch.verdicts) AS verdicts,
      (SELECT coalesce(json_object_agg(reason, total ORDER BY total DESC), '{}')
        FROM (SELECT reason, count(*) AS total FROM prunewatch.verdicts WHERE reason IS NOT NULL GROUP BY reason) AS totals
      ) AS reasons,
      (SELECT coalesce(json_agg(mismatch ORDER BY sample_id DESC), '[]') FROM (
        SELECT sample_id, decided_at, source, table_name AS table, normalised_text AS query, trace_id, basis, cause, detail
        FROM prunewatch.verdicts
        JOIN prunewatch.samples ON samples.id = sample_id
        JOIN prunewatch.spans USING (trace_id, span_id)
        LEFT JOIN prunewatch.queries USING (query_hash)
        WHERE verdict = 'mismatch' ORDER BY sample_id DESC LIMIT ${RECENT_MISMATCHES}) AS mismatch
      ) AS recent_mismatches`.execute(store);
  return rows[0] as Status;
}
