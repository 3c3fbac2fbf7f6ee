import { sql } from "kysely";
import type { CoverageState } from "../core/coverage.js";
import type { Finding, ValueField } from "../core/finding.js";
import type { Basis, Cause, Reason, Verdict } from "../core/verdict.js";
import type { Pause } from "./pauses.js";
import { ALL_TIME } from "./rollups.js";
import type { Store } from "./schema.js";

const RECENT = 10;

export interface Status {
  spans: number;
  /** The unresolved ones. */
  incidents: number;
  queued: number;
  paused: Pause<string>[];
  verdicts: Record<Verdict, number>;
  /** Of the inconclusive verdicts. */
  reasons: Partial<Record<Reason, number>>;
  coverage: Record<CoverageState, number>;
  /** Of the spans whose coverage is `unchecked`. */
  unchecked_reasons: Record<string, number>;
  /** Of the files as they are now. */
  audit: Record<"files" | "waiting" | "findings" | "hazards" | "incomplete", number> & { problems: string[] };
  /** Without those whose incident is resolved. */
  recent_mismatches: Mismatch[];
  /** The newest false claims in the files as they are now. `file` is an absolute path. */
  recent_findings: (Omit<Finding, ValueField | "page"> & { source: string; table: string | null })[];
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
  findings: Omit<Finding, ValueField>[];
}

/** One statement, so that all of it is as of one commit. */
export async function readStatus(store: Store): Promise<Status> {
  const { rows } = await sql<Status>`
    WITH covered AS (
      SELECT coverage AS state, unchecked_reason AS reason, sum(spans) AS total
      FROM prunewatch_views.totals(${ALL_TIME}) GROUP BY 1, 2
    ), decided AS (
      SELECT name AS verdict, detail AS reason, sum(amount) AS total FROM prunewatch.totals GROUP BY 1, 2)
    SELECT
      (SELECT coalesce(sum(total), 0)::bigint FROM covered) AS spans,
      (SELECT count(*) FROM prunewatch.incidents WHERE resolved_at IS NULL) AS incidents,
      (SELECT count(*) FROM prunewatch.queue) AS queued,
      (SELECT coalesce(json_agg(pauses ORDER BY since), '[]') FROM prunewatch.pauses) AS paused,
      (SELECT json_object_agg(name, (SELECT coalesce(sum(total), 0) FROM decided WHERE verdict = name))
        FROM unnest(ARRAY['match', 'mismatch', 'inconclusive']) AS name) AS verdicts,
      (SELECT coalesce(json_object_agg(reason, total ORDER BY total DESC), '{}') FROM decided WHERE verdict = 'inconclusive'
      ) AS reasons,
      (SELECT json_object_agg(state, (SELECT coalesce(sum(total), 0) FROM covered WHERE covered.state = states.state))
        FROM unnest(ARRAY['rerun', 'metadata_sound', 'exposed', 'unchecked']) AS states(state)) AS coverage,
      (SELECT coalesce(json_object_agg(reason, total ORDER BY total DESC), '{}') FROM covered WHERE state = 'unchecked'
      ) AS unchecked_reasons,
      (SELECT json_build_object(
          'files', count(*) FILTER (WHERE data_path IS NULL),
          'waiting', (SELECT coalesce(sum(waiting), 0) FROM prunewatch.auditors),
          'findings', coalesce(sum(findings), 0),
          'hazards', coalesce(sum(hazards), 0),
          'incomplete', count(*) FILTER (WHERE cardinality(unchecked_columns) > 0),
          'problems', ARRAY(SELECT unnest(problems) FROM prunewatch.auditors))
        FROM prunewatch.file_audits WHERE current) AS audit,
      (SELECT coalesce(json_agg(finding), '[]') FROM (
        SELECT source, table_name AS table, path AS file, data_path AS data_file, row_group, column_name AS column,
          kind, field, message, "row", created_by
        FROM prunewatch.file_audits JOIN prunewatch.findings ON audit_id = id
        WHERE current AND hazard IS NULL ORDER BY id DESC, number LIMIT ${RECENT}) AS finding
      ) AS recent_findings,
      (SELECT coalesce(json_agg(mismatch ORDER BY sample_id DESC), '[]') FROM (
        SELECT sample_id, decided_at, source, table_name AS table, normalised_text AS query, trace_id, basis, cause, detail,
          findings
        FROM prunewatch.verdicts
        JOIN prunewatch.sampled_spans USING (sample_id)
        LEFT JOIN prunewatch.queries USING (query_hash)
        WHERE verdict = 'mismatch' AND sample_id NOT IN (
          SELECT sample_id FROM prunewatch.incident_samples JOIN prunewatch.incidents ON id = incident_id
          GROUP BY sample_id HAVING count(resolved_at) = count(*))
        ORDER BY sample_id DESC LIMIT ${RECENT}) AS mismatch
      ) AS recent_mismatches`.execute(store);
  return rows[0] as Status;
}
