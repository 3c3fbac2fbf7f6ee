import { type RawBuilder, sql } from "kysely";
import type { Incident } from "../../core/incident.js";
import { SUMS_KEEP_UP } from "../rollups.js";
import type { Store } from "../schema.js";

const QUERIES_SHOWN = 50;
const TRACES_SHOWN = 10;

/** What an incident did to queries. */
export type Impact = Pick<
  Incident,
  "mismatches" | "exposed" | "exposed_since" | "detail" | "queries" | "services" | "trace_ids"
>;

/** As JSON, from the incident's samples and the sums. A span can be older than the first sight of its snapshot. */
export const impactOf = (id: number): RawBuilder<Impact> => sql`(
  WITH hit AS (
    SELECT query_hash, service, count(*) AS mismatches, count(*) AS exposed, min(started_at) AS since
    FROM prunewatch.incident_samples JOIN prunewatch.sampled_spans USING (sample_id)
    WHERE incident_id = ${id} GROUP BY query_hash, service
    UNION ALL
    SELECT query_hash, service, 0, sum(spans), min(first_at)
    FROM (
      SELECT date_bin('24 hours', least(min(first_seen_at) - interval '24 hours', min(first_at)), 'epoch') AS since
      FROM prunewatch.incident_snapshots
      JOIN prunewatch.snapshots USING (snapshot) LEFT JOIN prunewatch.snapshot_uses USING (source, snapshot)
      WHERE incident_id = ${id} AND source = (SELECT source FROM prunewatch.incidents WHERE id = ${id})
      HAVING count(*) > 0) AS used,
      prunewatch_views.shapes(since, '3000-01-01')
    WHERE ${id} = ANY (exposed_to) GROUP BY query_hash, service
  ), newest AS (
    SELECT sample_id, trace_id, detail FROM prunewatch.incident_samples
    JOIN prunewatch.verdicts USING (sample_id) JOIN prunewatch.samples ON samples.id = sample_id
    WHERE incident_id = ${id} ORDER BY sample_id DESC LIMIT ${TRACES_SHOWN}
  )
  SELECT to_json(worked_out) FROM (
    SELECT coalesce(sum(mismatches), 0) AS mismatches, coalesce(sum(exposed), 0) AS exposed, min(since) AS exposed_since,
      (SELECT detail FROM newest ORDER BY sample_id DESC LIMIT 1),
      (SELECT coalesce(json_agg(shape), '[]') FROM (
        SELECT query_hash, normalised_text AS query, sum(mismatches) AS mismatches, sum(exposed) AS exposed
        FROM hit LEFT JOIN prunewatch.queries USING (query_hash)
        GROUP BY 1, 2 ORDER BY 3 DESC, 4 DESC, 1 LIMIT ${QUERIES_SHOWN}) AS shape) AS queries,
      ARRAY(SELECT DISTINCT service FROM hit WHERE service IS NOT NULL ORDER BY 1) AS services,
      ARRAY(SELECT trace_id FROM newest GROUP BY trace_id ORDER BY max(sample_id) DESC) AS trace_ids
    FROM hit) AS worked_out)`;

/** A day after an incident is resolved, its impact is put on record, so that what it is worked out from can expire. */
export async function* recordImpacts(store: Store): AsyncGenerator<void> {
  const { rows } = await sql<{ id: number }>`
    SELECT id FROM prunewatch.incidents
    WHERE impact IS NULL AND resolved_at < now() - interval '24 hours' AND ${SUMS_KEEP_UP}`.execute(store);
  for (const { id } of rows) {
    await sql`UPDATE prunewatch.incidents SET impact = ${impactOf(id)} WHERE id = ${id} AND impact IS NULL`.execute(
      store,
    );
    yield;
  }
}
