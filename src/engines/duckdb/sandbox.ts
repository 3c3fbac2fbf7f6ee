import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { messageOf } from "../../core/errors.js";
import type { Budget } from "../../core/source.js";
import { quoteString } from "../../core/sql/quote.js";
import { Inconclusive } from "../../core/verdict.js";
import type { FileVersion } from "../../metadata/files/file-version.js";
import { escapeGlob } from "../../metadata/files/glob.js";
import type { Side } from "../engine.js";
import { ProfileFile } from "./results/profile.js";
import { DISABLED_OPTIMIZERS } from "./switches.js";

const SPILL_TO_MEMORY_RATIO = 4;

export const SELF_CONTAINED = {
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  allow_persistent_secrets: "false",
};

/** An in-memory DuckDB that runs untrusted queries. */
export class Sandbox {
  private side?: Side;

  private constructor(
    private readonly instance: DuckDBInstance,
    readonly connection: DuckDBConnection,
    readonly profile: ProfileFile,
  ) {}

  static async create(budget: Budget, scratch: string): Promise<Sandbox> {
    const instance = await DuckDBInstance.create(":memory:", {
      threads: String(budget.threads),
      memory_limit: `${budget.memoryBytes}B`,
      temp_directory: join(scratch, "spill"),
      max_temp_directory_size: `${SPILL_TO_MEMORY_RATIO * budget.memoryBytes}B`,
      ...SELF_CONTAINED,
      // False statistics can raise an internal error, and the reference has to run after it.
      disable_database_invalidation: "true",
    });
    return new Sandbox(instance, await instance.connect(), new ProfileFile(join(scratch, "profile.txt")));
  }

  /** From here on the engine can open these files and no others. Nothing may be bound before this. */
  async lockTo(files: FileVersion[]): Promise<void> {
    const paths = new Set([this.profile.path, ...files.flatMap(({ path }) => [path, escapeGlob(path)])]);
    await this.connection.run(`
      SET allowed_paths = [${[...paths].map(quoteString).join(", ")}];
      SET allowed_configs = ['disabled_optimizers'];
      SET profiling_output = ${quoteString(this.profile.path)};
      SET enable_profiling = 'json';
      SET enable_external_access = false;
      SET lock_configuration = true`);
  }

  async switchTo(side: Side): Promise<void> {
    if (side !== this.side)
      await this.connection.run(`SET disabled_optimizers = ${quoteString(DISABLED_OPTIMIZERS[side])}`);
    this.side = side;
    this.profile.clear();
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}

export async function restoreSettings(connection: DuckDBConnection, settings: Record<string, string>): Promise<void> {
  const statements = Object.entries(settings).map(([name, value]) => `SET ${name} = ${quoteString(value)}`);
  if (statements.length === 0) return;
  await connection.run(statements.join("; ")).catch((error: unknown) => {
    throw new Inconclusive("context_differs", "The application's settings cannot be restored.", messageOf(error));
  });
}
