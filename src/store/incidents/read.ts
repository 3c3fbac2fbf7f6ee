import { sql } from "kysely";
import type { Incident, IncidentSummary } from "../../core/incident.js";
import type { Store } from "../schema.js";
import { shownFiles } from "./files.js";
import { type Impact, impactOf } from "./impact.js";

const RESOLVED_LISTED = 100;
const FINDINGS_SHOWN = 200;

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
  const { rows } = await sql<{ incident: Omit<Incident, keyof Impact>; impact: Impact }>`
    SELECT to_json(incident) AS incident,
      coalesce((SELECT impact FROM prunewatch.incidents WHERE id = ${id}), ${impactOf(id)}) AS impact
    FROM (
      SELECT ${SUMMARY},
        (SELECT engine FROM prunewatch.incidents WHERE id = ${id}),
        (SELECT audit_path FROM prunewatch.incidents WHERE id = ${id}),
        coalesce(
          (SELECT json_agg(finding) FROM (
            SELECT jsonb_set(finding::jsonb, '{file}', to_jsonb(path)) AS finding
            FROM ${shownFiles(store, id)}, json_array_elements(findings) AS finding LIMIT ${FINDINGS_SHOWN}) AS findings),
          (SELECT findings FROM prunewatch.incidents WHERE id = ${id})) AS findings,
        (SELECT json_agg(event) FROM (
          SELECT at, kind, actor, note FROM prunewatch.incident_events WHERE incident_id = ${id} ORDER BY id) AS event
        ) AS events
      FROM prunewatch_views.incidents WHERE id = ${id}) AS incident`.execute(store);
  return rows[0] && { ...rows[0].incident, ...rows[0].impact };
}
