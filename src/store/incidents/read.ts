import { sql } from "kysely";
import type { Incident, IncidentSummary } from "../../core/incident.js";
import type { Store } from "../schema.js";
import { shownFiles } from "./files.js";

const RESOLVED_LISTED = 100;
const FINDINGS_SHOWN = 200;
const QUERIES_SHOWN = 50;
const TRACES_SHOWN = 10;

const SUMMARY = sql`
  id, source, table_name AS table, cause, severity, state, first_seen_at, last_seen_at, mismatches, files,
  silenced_until, open_because, resolved_at, resolution`;

/** The unresolved ones, pages first, and on request those that were resolved last. */
export async function listIncidents(store: Store, withResolved: boolean): Promise<IncidentSummary[]> {
  const { rows } = await sql<{ incident: IncidentSummary }>`
    SELECT to_json(incident) AS incident FROM (
      SELECT ${SUMMARY} FROM prunewatch_views.incidents WHERE resolved_at IS NULL
      UNION ALL
      (SELECT ${SUMMARY} FROM prunewatch_views.incidents WHERE resolved_at IS NOT NULL
        ORDER BY resolved_at DESC LIMIT ${withResolved ? RESOLVED_LISTED : 0})) AS incident
    ORDER BY resolved_at DESC NULLS FIRST, severity, id DESC`.execute(store);
  return rows.map(({ incident }) => incident);
}

export async function readIncident(store: Store, id: number): Promise<Incident | undefined> {
  const { rows } = await sql<{ incident: Incident }>`
    WITH hit AS (
      SELECT query_hash, service, count(*) FILTER (WHERE mismatch) AS mismatches, count(*) AS exposed, min(started_at) AS since
      FROM prunewatch_views.incident_spans WHERE incident_id = ${id} GROUP BY query_hash, service
    ), newest AS (
      SELECT sample_id, trace_id, detail FROM prunewatch.incident_samples
      JOIN prunewatch.verdicts USING (sample_id) JOIN prunewatch.samples ON samples.id = sample_id
      WHERE incident_id = ${id} ORDER BY sample_id DESC LIMIT ${TRACES_SHOWN}
    )
    SELECT to_json(incident) AS incident FROM (
      SELECT ${SUMMARY},
        (SELECT engine FROM prunewatch.incidents WHERE id = ${id}),
        (SELECT audit_path FROM prunewatch.incidents WHERE id = ${id}),
        coalesce(
          (SELECT json_agg(finding) FROM (
            SELECT jsonb_set(finding::jsonb, '{file}', to_jsonb(path)) AS finding
            FROM ${shownFiles(store, id)}, json_array_elements(findings) AS finding LIMIT ${FINDINGS_SHOWN}) AS findings),
          (SELECT findings FROM prunewatch.incidents WHERE id = ${id})) AS findings,
        (SELECT coalesce(sum(exposed), 0) FROM hit) AS exposed,
        (SELECT min(since) FROM hit) AS exposed_since,
        (SELECT detail FROM newest ORDER BY sample_id DESC LIMIT 1),
        (SELECT coalesce(json_agg(shape), '[]') FROM (
          SELECT query_hash, normalised_text AS query, sum(mismatches) AS mismatches, sum(exposed) AS exposed
          FROM hit LEFT JOIN prunewatch.queries USING (query_hash)
          GROUP BY 1, 2 ORDER BY 3 DESC, 4 DESC, 1 LIMIT ${QUERIES_SHOWN}) AS shape) AS queries,
        ARRAY(SELECT DISTINCT service FROM hit WHERE service IS NOT NULL ORDER BY 1) AS services,
        ARRAY(SELECT trace_id FROM newest GROUP BY trace_id ORDER BY max(sample_id) DESC) AS trace_ids,
        (SELECT json_agg(event) FROM (
          SELECT at, kind, actor, note FROM prunewatch.incident_events WHERE incident_id = ${id} ORDER BY id) AS event
        ) AS events
      FROM prunewatch_views.incidents WHERE id = ${id}) AS incident`.execute(store);
  return rows[0]?.incident;
}
