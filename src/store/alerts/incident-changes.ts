import { sql } from "kysely";
import type { EventKind, Severity } from "../../core/incident.js";
import type { Store } from "../schema.js";

const BATCH = 100;

export interface IncidentChange {
  id: number;
  source: string;
  table_name: string;
  cause: string;
  severity: Severity;
  resolution: string | null;
  /** The last thing that happened to it. */
  event: EventKind | null;
  /** Null if the webhook has never been told of this incident. */
  told_stage: string | null;
}

/**
 * Takes the incidents whose stage the webhook has not been told of. The stage moves with the severity, with each spell
 * of silence, and at the end. Of two callers, the second waits for the first to commit and then gets none of its rows.
 * An incident that came and went unannounced is still told of within a day, unless somebody had muted it.
 */
export async function takeIncidentChanges(transaction: Store): Promise<IncidentChange[]> {
  const { rows } = await sql<IncidentChange>`
    WITH changed AS (
      SELECT id, source, table_name, cause, severity, resolution, event, present.stage, told.stage AS told_stage
      FROM prunewatch_views.incidents AS incident
      LEFT JOIN prunewatch.announced_incidents AS told ON told.incident_id = id,
      LATERAL (
        SELECT count(*) FILTER (WHERE kind IN ('acknowledged', 'silenced')) AS mutings,
          (array_agg(kind ORDER BY id DESC))[1] AS event
        FROM prunewatch.incident_events WHERE incident_id = incident.id) AS events,
      LATERAL (SELECT CASE state WHEN 'resolved' THEN state ELSE severity || mutings END AS stage) AS present
      WHERE told.stage IS DISTINCT FROM 'resolved' AND told.stage IS DISTINCT FROM present.stage
        AND (state = 'open' OR state = 'resolved' AND (told.stage IS NOT NULL OR resolved_at > now() - interval '1 day'))
        AND (state = 'open' OR told.stage IS NOT NULL OR mutings = 0)
      ORDER BY id LIMIT ${BATCH}
    ), taken AS (
      INSERT INTO prunewatch.announced_incidents AS told SELECT id, stage FROM changed ORDER BY id
      ON CONFLICT (incident_id) DO UPDATE SET stage = excluded.stage
      WHERE told.stage = (SELECT told_stage FROM changed WHERE id = told.incident_id)
      RETURNING incident_id AS id
    )
    SELECT * FROM changed JOIN taken USING (id) ORDER BY id`.execute(transaction);
  return rows;
}
