import { sql } from "kysely";
import type { RowGroupRange } from "../../core/finding.js";
import { cleaned } from "../rows-of.js";
import type { Store } from "../schema.js";
import type { EvidenceFile } from "./raise.js";

/** Of an incident's files, the first this many have their findings shown and their ranges drawn. */
const FILES_SHOWN = 10;

/** The source's files that make false claims now, and whose audit no open incident holds. */
export async function readUnreportedFiles(
  store: Store,
  source: string,
): Promise<(EvidenceFile & { table: string | null })[]> {
  const { rows } = await sql<EvidenceFile & { table: string | null }>`
    SELECT key, path, table_name AS table,
      json_agg(json_build_object('file', path, 'data_file', data_path, 'row_group', row_group, 'column', column_name,
        'kind', kind, 'field', field, 'message', message, 'row', "row", 'created_by', created_by) ORDER BY number) AS findings,
      coalesce(json_agg(finding ORDER BY number) FILTER (WHERE finding IS NOT NULL), '[]') AS values
    FROM prunewatch.file_audits AS audit
    JOIN prunewatch.findings ON audit_id = id AND hazard IS NULL
    LEFT JOIN prunewatch_private.finding_values USING (audit_id, number)
    WHERE source = ${source} AND current AND audit.findings > 0 AND NOT EXISTS (
      SELECT FROM prunewatch.incidents JOIN prunewatch.incident_files AS held ON incident_id = incidents.id
      WHERE incidents.source = ${source} AND resolved_at IS NULL AND held.key = audit.key AND audited)
    GROUP BY id ORDER BY id`.execute(store);
  return rows;
}

/** Notes which snapshots hold the files of open incidents, and so which queries were exposed to them. */
export async function linkSnapshots(
  store: Store,
  source: string,
  flawed: { snapshot: string; key: string }[],
): Promise<void> {
  if (flawed.length === 0) return;
  await sql`
    INSERT INTO prunewatch.incident_snapshots
    SELECT DISTINCT incident_id, snapshot
    FROM json_to_recordset(${JSON.stringify(flawed)}::text::json) AS flawed(snapshot text, key text COLLATE "C")
    JOIN prunewatch.incident_files USING (key)
    JOIN prunewatch.incidents ON id = incident_id AND source = ${source} AND resolved_at IS NULL
    ON CONFLICT DO NOTHING`.execute(store);
}

/** Marks these files of the incident as rewritten or removed, and its others as still there. */
export async function markGone(store: Store, id: number, known: string[], gone: string[]): Promise<void> {
  await sql`
    UPDATE prunewatch.incident_files SET gone_at = CASE WHEN gone_at IS NULL THEN now() END
    WHERE incident_id = ${id} AND key = ANY (${known}) AND (gone_at IS NULL) = (key = ANY (${gone}))`.execute(store);
}

export function shownFiles(store: Store, id: number) {
  return store
    .selectFrom("prunewatch.incident_files")
    .selectAll()
    .where("incident_id", "=", id)
    .orderBy(sql`gone_at IS NOT NULL`)
    .orderBy("seen_at")
    .orderBy("path")
    .limit(FILES_SHOWN)
    .as("file");
}

export function readClaims(store: Store, id: number) {
  return store
    .selectFrom(shownFiles(store, id))
    .innerJoin("prunewatch_private.incident_claims as claims", (join) =>
      join.onRef("claims.incident_id", "=", "file.incident_id").onRef("claims.key", "=", "file.key"),
    )
    .select(["file.key", "path", "claims.findings", "ranges"])
    .orderBy("seen_at")
    .orderBy("path")
    .execute();
}

export async function recordRanges(store: Store, id: number, key: string, ranges: RowGroupRange[]): Promise<void> {
  await store
    .updateTable("prunewatch_private.incident_claims")
    .set({ ranges: sql`${JSON.stringify(cleaned(ranges))}::text::json` })
    .where((column) => column.and({ incident_id: id, key }))
    .execute();
}
