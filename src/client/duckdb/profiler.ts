import { randomUUID } from "node:crypto";
import { accessSync, constants, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { quoteString } from "../../core/sql/quote.js";
import { type Profile, ProfileFile } from "../../engines/duckdb/results/profile.js";
import { ignore, safely } from "../safely.js";
import { type OwnStatements, setting } from "./own-statements.js";
import type { Settings } from "./session-state.js";

const MEMORY_FOLDER = "/dev/shm";
const MIN_FREE_BYTES = 8 * 2 ** 20;

const IS_UNTOUCHED_SQL = `SELECT ${setting("profiling_output")} = '' AND ${setting("tracked_metrics")} = ['*']`;
// Better that this statement fails than the query, which it would if the profile could not be written.
const ON_SQL = `SET enable_profiling = CASE WHEN ${setting("enable_external_access")} THEN 'json' ELSE 'unavailable' END`;
const OFF_SQL = "RESET enable_profiling";

/** Memory, where there is a folder for it: writing a file on disk costs each query half a millisecond more. */
function profileFolder(): string {
  const hasMemoryFolder = !process.env.TMPDIR && safely(() => accessSync(MEMORY_FOLDER, constants.W_OK) ?? true);
  return hasMemoryFolder ? MEMORY_FOLDER : tmpdir();
}

/** The files of queries that are under way. */
const inUse = new Set<string>();
const remove = (path: string): void => {
  if (inUse.delete(path)) safely(() => rmSync(path, { force: true }));
};
process.on("exit", () => inUse.forEach(remove));

/** The profiling of one query. */
export interface Profiling {
  /** Resolves once the query may start. */
  started: Promise<void>;
  read(): Profile | undefined;
  /** Call it when the engine has finished with the query. */
  stop(): Promise<void>;
}

/**
 * Takes a query's counters from DuckDB's profile. While profiling is on, EXPLAIN ANALYZE prints JSON, and a profile that
 * cannot be written fails its query. So it is on for one query at a time, and never over the application's own.
 */
export class Profiler {
  private readonly file = new ProfileFile(join(profileFolder(), `prunewatch-${randomUUID()}.txt`));
  private output: "unset" | "ours" | "unavailable" = "unset";
  private isAllowed = false;
  private current?: Profiling;

  constructor(
    private readonly connection: DuckDBConnection,
    private readonly statements: OwnStatements,
  ) {}

  /** Points the profile at our file. That can fail, so it waits until no transaction is open. */
  async configure(settings: Settings, isInTransaction: boolean): Promise<void> {
    const { enable_profiling, lock_configuration, enable_external_access } = settings;
    this.isAllowed = !enable_profiling && lock_configuration === "false" && enable_external_access === "true";
    if (!this.isAllowed || this.output !== "unset" || isInTransaction) return;
    this.output = "unavailable";
    if ((await this.statements.valueOf(IS_UNTOUCHED_SQL)) !== "true") return;
    await this.connection.run(`SET profiling_output = ${quoteString(this.file.path)}`);
    this.output = "ours";
  }

  /** Before a statement that may set up the application's own profiling, or shut DuckDB off from the disk. */
  async unconfigure(): Promise<void> {
    const wasOurs = this.output === "ours";
    this.output = "unset";
    if (wasOurs && this.isAllowed) await this.connection.run("RESET profiling_output");
  }

  start(sql: string): Profiling | undefined {
    if (!this.isAllowed || this.output !== "ours" || !safely(() => this.createFile())) return undefined;
    const giveUp = (error: unknown): void => {
      this.isAllowed = false;
      this.close();
      ignore(error);
    };
    const profiling: Profiling = {
      started: this.statements.run(ON_SQL).then(() => {}, giveUp),
      read: () => (this.current === profiling ? ifOf(sql, this.file.read()) : undefined),
      stop: async () => (this.current === profiling ? this.stop() : undefined),
    };
    this.current = profiling;
    return profiling;
  }

  /** Also for a stream that was closed or abandoned, and so left profiling on. */
  async stop(): Promise<void> {
    if (!this.current) return;
    await this.statements.run(OFF_SQL);
    this.close();
  }

  close(): void {
    this.current = undefined;
    remove(this.file.path);
  }

  private createFile(): boolean {
    const { bavail, bsize } = statfsSync(dirname(this.file.path));
    if (bavail * bsize < MIN_FREE_BYTES) return false;
    this.file.clear();
    inUse.add(this.file.path);
    return true;
  }
}

/** The unwrapped connection may have run something else meanwhile. Of several statements, DuckDB names one or all. */
function ifOf(sql: string, profile: Profile): Profile | undefined {
  const profiled = profile.query?.sql?.trim() ?? "";
  return sql.includes(profiled) || profiled.includes(sql) ? profile : undefined;
}
