import { randomUUID } from "node:crypto";
import { accessSync, constants, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { type Profile, ProfileFile } from "../../engines/duckdb/results/profile.js";
import { safely } from "../safely.js";
import type { Settings } from "./session-state.js";

const MEMORY_FOLDER = "/dev/shm";
const MIN_FREE_BYTES = 8 * 2 ** 20;
const DISABLE_SQL = "RESET enable_profiling; RESET profiling_output; RESET tracked_metrics";
const MAY_ENABLE_SQL = `
  SELECT current_setting('enable_external_access') AND NOT current_setting('lock_configuration')
    AND current_setting('profiling_output') = ''`;

/** Memory, where there is a folder for it: rewriting a file on disk costs each query half a millisecond more. */
function profileFolder(): string {
  const hasMemoryFolder = !process.env.TMPDIR && safely(() => accessSync(MEMORY_FOLDER, constants.W_OK) ?? true);
  return hasMemoryFolder ? MEMORY_FOLDER : tmpdir();
}

const written = new Set<string>();
const remove = (path: string): void => {
  written.delete(path);
  safely(() => rmSync(path, { force: true }));
};
const abandoned = new FinalizationRegistry(remove);
process.on("exit", () => written.forEach(remove));

/**
 * Takes a query's counters from DuckDB's profile. A profile that cannot be written fails the query, so profiling is on
 * only while the file is known to be writable, and never over the application's own.
 */
export class Profiler {
  private readonly file = new ProfileFile(join(profileFolder(), `prunewatch-${randomUUID()}.json`));
  private isOn = false;
  private turn = 0;

  constructor(private readonly connection: DuckDBConnection) {
    abandoned.register(connection, this.file.path);
  }

  /** Call it before running anything on the connection. */
  async ensureWritable(): Promise<void> {
    if (this.isOn && !this.isWritable()) await this.turnOff();
  }

  async turnOn({ enable_profiling: format }: Settings): Promise<void> {
    this.isOn &&= format === "json";
    if (format !== undefined || !this.isWritable()) return;
    const [[mayEnable] = []] = (await this.connection.runAndReadAll(MAY_ENABLE_SQL)).getRows();
    if (!mayEnable) return;
    this.isOn = true;
    await this.connection.run(this.file.enableSql);
  }

  async turnOff(): Promise<void> {
    if (!this.isOn) return;
    await this.connection.run(DISABLE_SQL);
    this.isOn = false;
  }

  /** Call it just before the query. The function that it returns gives that query's profile, or nothing. */
  expect(sql: string): () => Profile | undefined {
    const turn = ++this.turn;
    if (!this.isOn) return () => undefined;
    this.file.clear();
    return () => {
      const profile = turn === this.turn ? this.file.read() : undefined;
      // Of a text with several statements, DuckDB names sometimes the last and sometimes all.
      const profiled = profile?.query?.sql?.trim() ?? "";
      return sql.includes(profiled) || profiled.includes(sql) ? profile : undefined;
    };
  }

  close(): void {
    remove(this.file.path);
  }

  private isWritable(): boolean {
    const hasRoom = (): boolean => {
      const { bavail, bsize } = statfsSync(dirname(this.file.path));
      this.file.create();
      written.add(this.file.path);
      return bavail * bsize >= MIN_FREE_BYTES;
    };
    return safely(hasRoom) ?? false;
  }
}
