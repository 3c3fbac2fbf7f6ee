import { availableParallelism } from "node:os";
import { UsageError } from "../../core/errors.js";
import type { LayoutReport } from "../../core/layout.js";
import { DEFAULT_BUDGET, type Source } from "../../core/source.js";
import { Footers } from "../../metadata/layout/footers.js";
import { summarise } from "../../metadata/layout/summary.js";
import { resolveDataPath } from "../config/paths.js";
import { ExitCode } from "../exit-code.js";
import { describeLayout } from "../layout/describe-layout.js";
import { report } from "../output.js";

const DAY_SECONDS = 86_400;

export interface LayoutOptions {
  where?: string;
  memory?: string;
  json?: boolean;
}

export async function layout(written: string, options: LayoutOptions): Promise<number> {
  // An unset shell variable must not mean the current folder.
  if (written === "") throw new UsageError("The path is empty. Give a Parquet file, a folder or a quoted glob.");
  const path = resolveDataPath(process.cwd(), written);
  const found = options.where === undefined ? summarise(await Footers.read(path)) : await withPredicate(path, options);
  report(found, options, () => describeLayout(found));
  if (found.where?.verdict === "fault") return ExitCode.fault;
  return found.unreadable.length > 0 || found.where?.verdict === "unverified" ? ExitCode.undecided : ExitCode.ok;
}

/** Somebody is waiting and chose these files, so it takes all cores, any number of bytes, and its time. */
async function withPredicate(path: string, { where, memory }: LayoutOptions): Promise<LayoutReport> {
  if (!where?.trim()) throw new UsageError(`--where is empty. Give a condition, such as "tenant = 7".`);
  const budget = { ...DEFAULT_BUDGET, threads: availableParallelism(), bytes: Infinity, seconds: DAY_SECONDS };
  if (memory !== undefined) await (await import("./check.js")).applyLimits(budget, { memory });
  const source: Source = { name: "layout", engine: "duckdb", tables: { table: { path } }, roots: [], budget };
  const { runOnce } = await import("../../reconciler/process/run-once.js");
  return (await runOnce("layout", { source, path, where }, budget)).report;
}
