import { sql } from "kysely";
import { exposureOf } from "../../core/coverage.js";
import type { Finding } from "../../core/finding.js";
import type { EventKind, PublicFinding, Severity } from "../../core/incident.js";
import type { Source } from "../../core/source.js";
import type { Cause } from "../../core/verdict.js";
import { cleaned, rowsOf } from "../rows-of.js";
import type { Store } from "../schema.js";

const FINDINGS_KEPT = 200;

export interface EvidenceFile {
  key: string;
  path: string;
  findings: PublicFinding[];
  /** The same findings with their values, unless those have been erased. */
  values: Finding[];
}

export interface Evidence {
  source: Source;
  subject: string;
  /** The name that a query knows the subject by. */
  table?: string;
  cause: Cause;
  severity: Severity;
  files: EvidenceFile[];
  /** What was found where there are no flawed files. */
  findings?: PublicFinding[];
  auditPath?: string;
}

/** Adds evidence to the subject's open incident, or opens one, and gives its id. Call it in a transaction. */
export async function raiseIncident(transaction: Store, evidence: Evidence): Promise<number> {
  const { severity, files } = evidence;
  const before = await lockOrOpen(transaction, evidence);
  const hasNewFile = await addFiles(transaction, before.id, files, severity === "warning");
  const hasSpread = (await addFindings(transaction, before, evidence.findings ?? [])) || hasNewFile;
  const [kind, note] = changeOf(before, severity, hasSpread) ?? [];
  await transaction
    .updateTable("prunewatch.incidents")
    .set({ last_seen_at: sql`now()` })
    .$if(hasSpread || severity === "warning", (update) => update.set({ recheck_at: sql`now()` }))
    .$if(kind !== undefined, (update) => update.set({ acknowledged_at: null }))
    .$if(kind === "escalated", (update) => update.set({ severity, silenced_until: null }))
    .where("id", "=", before.id)
    .execute();
  if (kind) await addEvent(transaction, before.id, kind, note);
  return before.id;
}

interface Before {
  id: number;
  revision: number;
  severity: Severity;
  acknowledged: boolean;
  dormant: boolean;
  findings: PublicFinding[];
}

/** An upsert alone would use up an incident's number for each mismatch. */
async function lockOrOpen(transaction: Store, evidence: Evidence): Promise<Before> {
  const { source, subject, table = subject, cause, severity, files } = evidence;
  const { flawed_columns } = exposureOf({
    findings: files.flatMap((file) => file.findings),
    hazards: [],
    unchecked: [],
  });
  const { rows } = await sql<Before>`
    WITH known AS (
      UPDATE prunewatch.incidents SET revision = revision + 1,
        table_name = CASE WHEN table_name = subject THEN ${table} ELSE table_name END,
        flawed_columns = ARRAY(SELECT DISTINCT unnest(flawed_columns || ${flawed_columns}::text[]))
      WHERE (source, subject, cause) = (${source.name}, ${subject}, ${cause}) AND resolved_at IS NULL RETURNING *
    ), opened AS (
      INSERT INTO prunewatch.incidents (source, engine, subject, table_name, cause, severity, flawed_columns, audit_path)
      SELECT ${source.name}, ${source.engine}, ${subject}, ${table}, ${cause}, ${severity}, ${flawed_columns}::text[], ${evidence.auditPath ?? null}
      WHERE NOT EXISTS (SELECT FROM known) ON CONFLICT DO NOTHING RETURNING *
    )
    SELECT id, revision, severity, findings, acknowledged_at IS NOT NULL AS acknowledged,
      last_seen_at < now() - interval '1 day' AS dormant
    FROM (TABLE known UNION ALL TABLE opened) AS incident`.execute(transaction);
  // Without a row, another reconciler has just opened it.
  return rows[0] ?? lockOrOpen(transaction, evidence);
}

/** Whoever muted an incident knew only what it held then. */
function changeOf(before: Before, severity: Severity, hasSpread: boolean): [EventKind, string?] | undefined {
  if (before.revision === 0) return ["opened"];
  if (severity === "page" && before.severity === "warning") return ["escalated", "A query got a wrong answer."];
  if (before.acknowledged && hasSpread) return ["unmuted", "The fault has turned up in another place."];
  if (before.acknowledged && before.dormant) return ["unmuted", "The fault is back after more than a day."];
  return undefined;
}

/** Gives whether any is at a place that is new to the incident. */
async function addFindings(
  transaction: Store,
  { id, findings: known }: Before,
  found: PublicFinding[],
): Promise<boolean> {
  const added = found.filter(({ file, field }) => !known.some((each) => each.file === file && each.field === field));
  if (added.length === 0 || known.length >= FINDINGS_KEPT) return false;
  await transaction
    .updateTable("prunewatch.incidents")
    .set({ findings: sql`${JSON.stringify(cleaned([...known, ...added]))}::text::json` })
    .where("id", "=", id)
    .execute();
  return true;
}

/** Gives whether any of the paths is new to the incident. */
async function addFiles(
  transaction: Store,
  incident_id: number,
  files: EvidenceFile[],
  audited: boolean,
): Promise<boolean> {
  if (files.length === 0) return false;
  const places = files.map(({ key, path, findings }) => ({ incident_id, key, path, findings, audited }));
  const claims = files.map(({ key, values }) => ({ incident_id, key, findings: values }));
  const { rows } = await sql`
    WITH added AS (
      INSERT INTO prunewatch.incident_files (incident_id, key, path, findings, audited)
      SELECT incident_id, key, path, findings, audited FROM ${rowsOf("prunewatch.incident_files", cleaned(places))}
      ON CONFLICT (incident_id, key) DO UPDATE SET findings = excluded.findings, audited = true WHERE excluded.audited
      RETURNING key, path
    ), claims AS (
      INSERT INTO prunewatch_private.incident_claims
      SELECT claims.* FROM ${rowsOf("prunewatch_private.incident_claims", cleaned(claims))} AS claims JOIN added USING (key)
      ON CONFLICT (incident_id, key) DO UPDATE SET findings = excluded.findings, ranges = NULL
    )
    SELECT path FROM added EXCEPT SELECT path FROM prunewatch.incident_files WHERE incident_id = ${incident_id}`.execute(
    transaction,
  );
  return rows.length > 0;
}

export async function addEvent(
  transaction: Store,
  incident_id: number,
  kind: EventKind,
  note?: string,
  actor?: string,
): Promise<void> {
  await transaction.insertInto("prunewatch.incident_events").values({ incident_id, kind, note, actor }).execute();
}
