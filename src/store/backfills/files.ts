import { sql } from "kysely";
import type { TableName } from "../../core/backfill.js";
import { cleaned, eachOf, rowsOf } from "../rows-of.js";
import type { Store } from "../schema.js";
import { isTable } from "./watches.js";

export interface KnownFile {
  version: string;
  path: string;
}

export async function addKnownFiles(store: Store, table: TableName, files: KnownFile[]): Promise<void> {
  await sql`
    INSERT INTO prunewatch.known_files
    SELECT ${table.source}, ${table.table_name}, version, path FROM ${rowsOf("prunewatch.known_files", files)}
    ON CONFLICT DO NOTHING`.execute(store);
}

/** Forgets the known files that are, or are not, among `files`, and gives them. */
export function forgetKnownFiles(
  store: Store,
  table: TableName,
  which: "in" | "not in",
  files: KnownFile[],
): Promise<KnownFile[]> {
  const known = store.deleteFrom("prunewatch.known_files").where(isTable(table));
  return known
    .where("version", which, eachOf(files.map(({ version }) => version)))
    .returning(["version", "path"])
    .execute();
}

/** What has been read of the table's files. Whatever is not among `keys` is of files that have gone, and is dropped. */
export async function keepContents<Content>(
  store: Store,
  table: TableName,
  keys: string[],
): Promise<Map<string, Content>> {
  await store
    .deleteFrom("prunewatch.file_contents")
    .where(isTable(table))
    .where("key", "not in", eachOf(keys))
    .execute();
  const rows = await store
    .selectFrom("prunewatch.file_contents")
    .select(["key", "content"])
    .where(isTable(table))
    .execute();
  return new Map(rows.map(({ key, content }) => [key, content as Content]));
}

export async function recordContents(
  store: Store,
  table: TableName,
  rows: { key: string; content: object }[],
): Promise<void> {
  await sql`
    INSERT INTO prunewatch.file_contents
    SELECT ${table.source}, ${table.table_name}, key, content FROM ${rowsOf("prunewatch.file_contents", cleaned(rows))}
    ON CONFLICT DO NOTHING`.execute(store);
}

/** In the order in which they came. */
export async function readArrivals<File>(store: Store, id: string): Promise<File[]> {
  const arrivals = store.selectFrom("prunewatch_private.backfill_arrivals").select("file").where("id", "=", id);
  return (await arrivals.orderBy("number").execute()).map(({ file }) => file as File);
}

export async function recordArrivals(store: Store, id: string, files: KnownFile[]): Promise<void> {
  const rows = files.map((file) => ({ version: file.version, file }));
  await sql`
    INSERT INTO prunewatch_private.backfill_arrivals (id, version, file)
    SELECT work.id, version, file
    FROM ${rowsOf("prunewatch_private.backfill_arrivals", cleaned(rows))} AS arrival, prunewatch_private.backfill_work AS work
    WHERE work.id = ${id} ON CONFLICT DO NOTHING`.execute(store);
}

/** Those of the audits with these keys that have been made, and found nothing at all. */
export async function readCleanAudits(store: Store, source: string, keys: string[]): Promise<Set<string>> {
  const rows = await store
    .selectFrom("prunewatch.file_audits")
    .select("key")
    .where("source", "=", source)
    .where("key", "in", eachOf(keys))
    .where("verdict", "=", "sound")
    .where("hazards", "=", 0)
    .execute();
  return new Set(rows.map(({ key }) => key));
}

/** The keys of the source's audits that found a false claim. */
export async function readUnsoundAudits(store: Store, source: string): Promise<Set<string>> {
  const audits = store.selectFrom("prunewatch.file_audits").select("key").where("source", "=", source);
  return new Set((await audits.where("findings", ">", 0).execute()).map(({ key }) => key));
}
