import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { quoteIdentifier, quoteString } from "../../core/sql/quote.js";
import { type FileVersion, versionKey } from "../../metadata/files/file-version.js";
import type { RerunRequest } from "../engine.js";
import { type Database, failureToOpen } from "./database.js";
import { restoreSettings, Sandbox, SELF_CONTAINED } from "./sandbox.js";
import { Parser } from "./sql/parser.js";

/** An unlocked DuckDB that parses SQL and lists vetted paths. It never binds or runs a query from a span. */
export interface Desk {
  connection: DuckDBConnection;
  parser: Parser;
}

let desk: (Desk & { key: string; instance: DuckDBInstance }) | undefined;
let last: { sandbox: Sandbox; key: string; versions: Set<string> } | undefined;
let bytesAside = 0;

/** Starting a DuckDB takes longer than a small rerun, so the last desk and the last sandbox are kept. */
export async function deskFor(settings: Record<string, string>): Promise<Desk> {
  // Some settings change how text is parsed.
  const key = JSON.stringify(settings);
  if (desk?.key === key) return desk;
  desk?.connection.closeSync();
  desk?.instance.closeSync();
  const instance = await DuckDBInstance.create(":memory:", { ...SELF_CONTAINED, threads: "1" });
  const connection = await instance.connect();
  desk = { key: "", instance, connection, parser: new Parser(connection) };
  await restoreSettings(connection, settings);
  return Object.assign(desk, { key });
}

/** A sandbox is used again only for versions of files that it was locked to, so nothing in it can be stale. */
export async function sandboxFor(
  { source, scratch }: Pick<RerunRequest, "source" | "scratch">,
  settings: Record<string, string>,
  files: FileVersion[],
  database?: Database,
): Promise<Sandbox> {
  const key = JSON.stringify([source, scratch, settings, database?.path, bytesAside]);
  const versions = files.map(versionKey);
  if (last?.key === key && versions.every((version) => last?.versions.has(version))) return last.sandbox;
  discardSandbox();
  const sandbox = await Sandbox.create(
    { ...source.budget, memoryBytes: source.budget.memoryBytes - bytesAside },
    scratch,
  );
  last = { sandbox, key: "", versions: new Set(versions) };
  await restoreSettings(sandbox.connection, settings);
  if (database) await attach(sandbox, database);
  await sandbox.lockTo(files);
  last.key = key;
  return sandbox;
}

async function attach({ connection }: Sandbox, { path, name }: Database): Promise<void> {
  await connection
    .run(`ATTACH ${quoteString(path)} AS ${quoteIdentifier(name)} (TYPE duckdb, READ_ONLY)`)
    .catch((error) => Promise.reject(failureToOpen(error)));
}

/** Leaves this much of `budget.memory` to the shared copies. */
export function setMemoryAside(bytes: number): void {
  bytesAside = bytes;
}

/** After an error, which may have left the engine in any state. */
export function discardSandbox(): void {
  last?.sandbox.close();
  last = undefined;
}

/** Makes the query that is running fail, as soon as the engine next looks. */
export function interruptSandbox(): void {
  last?.sandbox.connection.interrupt();
}
