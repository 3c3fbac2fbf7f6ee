import { sql } from "kysely";
import { type Exposure, exposureOf } from "../core/coverage.js";
import { type AuditNotes, auditVerdict, withoutValues } from "../core/finding.js";
import { cleaned, eachOf, rowsOf } from "./rows-of.js";
import type { FileAuditRow, Store } from "./schema.js";

/** The counts stay exact past this. */
const NOTES_KEPT = 200;

export type AuditRecord = AuditNotes &
  Pick<FileAuditRow, "key" | "table_name" | "path" | "data_path"> & { bytes_read: number };

/**
 * Marks just these audits as being of the files as they are now, and gives those that are there, by key.
 * A table that could not be listed keeps the audits that it had.
 */
export async function keepCurrent(
  store: Store,
  source: string,
  keys: string[],
  unlistedTables: string[] = [],
): Promise<Map<string, Exposure>> {
  await sql`
    UPDATE prunewatch.file_audits SET current = NOT current, changed_at = now()
    WHERE source = ${source} AND current <> (key IN ${eachOf(keys)})
      AND NOT (current AND coalesce(table_name IN ${eachOf(unlistedTables)}, false))`.execute(store);
  const rows = await store
    .selectFrom("prunewatch.file_audits")
    .select(["key", "flawed_columns", "unchecked_columns"])
    .where("source", "=", source)
    .where("current", "=", true)
    .execute();
  return new Map(rows.map(({ key, ...exposure }) => [key, exposure]));
}

/** Files outside every table that were audited because a query read them. */
export async function readLooseFiles(store: Store, source: string): Promise<string[]> {
  const rows = await store
    .selectFrom("prunewatch.file_audits")
    .select("path")
    .where("source", "=", source)
    .where("current", "=", true)
    .where("table_name", "is", null)
    .execute();
  return rows.map(({ path }) => path);
}

export async function recordAudits(store: Store, source: string, records: AuditRecord[]): Promise<void> {
  if (records.length === 0) return;
  const audits = records.map(({ findings, hazards, unchecked, ...record }) => {
    const notes = { findings, hazards, unchecked };
    const counts = { findings: findings.length, hazards: hazards.length };
    return {
      ...record,
      ...counts,
      ...exposureOf(notes),
      verdict: auditVerdict(notes),
      unchecked: unchecked.slice(0, NOTES_KEPT),
    };
  });
  await store.transaction().execute(async (transaction) => {
    const columns = sql.raw(
      "key, table_name, path, data_path, verdict, findings, hazards, unchecked, flawed_columns, unchecked_columns",
    );
    const { rows } = await sql<{ id: number; key: string }>`
      INSERT INTO prunewatch.file_audits (source, ${columns})
      SELECT ${source}, ${columns} FROM ${rowsOf("prunewatch.file_audits", cleaned(audits))}
      ON CONFLICT DO NOTHING RETURNING id, key`.execute(transaction);
    const ids = new Map(rows.map(({ id, key }) => [key, id]));
    const notes = records
      .filter(({ key }) => ids.has(key))
      .flatMap(({ key, findings, hazards }) =>
        [...findings, ...hazards]
          .slice(0, NOTES_KEPT)
          .map((finding, number) => ({ audit_id: ids.get(key), number, finding })),
      );
    if (notes.length === 0) return;
    const places = notes.map(({ finding, ...id }) => ({
      ...id,
      ...withoutValues(finding),
      column_name: finding.column,
    }));
    await sql`INSERT INTO prunewatch.findings SELECT * FROM ${rowsOf("prunewatch.findings", cleaned(places))}`.execute(
      transaction,
    );
    const values = rowsOf("prunewatch_private.finding_values", cleaned(notes));
    await sql`INSERT INTO prunewatch_private.finding_values SELECT * FROM ${values}`.execute(transaction);
  });
}
