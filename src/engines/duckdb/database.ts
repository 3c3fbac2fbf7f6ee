import { parse as parsePath } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { messageOf } from "../../core/errors.js";
import type { Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { type FileVersion, versionOf } from "../../metadata/files/file-version.js";
import { snapshotOf } from "../../metadata/files/snapshot.js";
import { readMacros, readRelations, rowsOf, SYSTEM } from "./catalogue.js";
import type { Definition } from "./context.js";
import { SELF_CONTAINED } from "./sandbox.js";
import type { Node } from "./sql/ast.js";

export const LOCKED = /Could not set lock|being used by another process/;
const RESERVED = /^(memory|main|temp|system|)$/i;

/** The source's `.duckdb` file, as it was when its catalogue was read. */
export interface Database {
  path: string;
  /** What it is attached as. */
  name: string;
  /** The file and its write-ahead log. */
  versions: FileVersion[];
  definitions: Definition[];
  /** The tables in which different strings can tie. */
  collated: string[];
}

let lastRead: Database | undefined;

function versionsOf(path: string): FileVersion[] {
  return [path, `${path}.wal`].flatMap((file) => versionOf(file) ?? []);
}

export function isCurrent({ path, versions }: Database): boolean {
  return snapshotOf(versionsOf(path)) === snapshotOf(versions);
}

/** Reading the catalogue takes an engine of its own, so it is done once for each version of the file. */
export async function databaseAt(path: string): Promise<Database> {
  if (lastRead?.path !== path || !isCurrent(lastRead)) lastRead = await readDatabase(path);
  return lastRead;
}

/** It holds the file's lock only while it reads. */
export async function readDatabase(path: string): Promise<Database> {
  const versions = versionsOf(path);
  const stem = parsePath(path).base.split(".")[0] ?? "";
  const name = RESERVED.test(stem) ? `${stem}_db` : stem;
  const options = { ...SELF_CONTAINED, access_mode: "READ_ONLY", enable_external_access: "false", threads: "1" };
  const instance = await DuckDBInstance.create(path, options).catch((error) => Promise.reject(failureToOpen(error)));
  const connection = await instance.connect();
  try {
    const definitions = [...(await readRelations(connection)), ...(await readMacros(connection))];
    const sql = `SELECT table_name FROM ${SYSTEM}.duckdb_tables() WHERE sql LIKE '% COLLATE %'`;
    const collated = (await rowsOf<{ table_name: string }>(connection, sql)).map(({ table_name }) => table_name);
    return { path, name, versions, definitions: definitions.map((one) => ({ ...one, database: name })), collated };
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

export function failureToOpen(error: unknown): Inconclusive {
  const message = messageOf(error);
  const detail = LOCKED.test(message)
    ? "The query needs the source's database file, which another process holds open for writing. Views over Parquet are replayed without it, from the client's spans."
    : "The source's database file cannot be opened.";
  return new Inconclusive("not_replayable", detail, message);
}

/** Points each reference to a table of the application's database at the attached file. */
export function bindStored(stored: Map<Node, Definition>, database: Database | undefined, source: Source): void {
  for (const [node, { schema, name }] of stored) {
    const isIt = (one: Definition): boolean => one.kind === "table" && one.schema === schema && one.name === name;
    if (!database?.definitions.some(isIt)) {
      const why = database
        ? "is not in the source's database file"
        : `is in a database file, and source ${source.name} has no database key`;
      throw new Inconclusive("not_replayable", `The query reads the table ${name}, which ${why}.`);
    }
    Object.assign(node, { qualified_name: { path: [database.name, schema, name] } });
  }
}
