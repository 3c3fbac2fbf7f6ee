import { availableParallelism } from "node:os";
import { UsageError } from "../../core/errors.js";
import { type Budget, DEFAULT_BUDGET, type Source, type Table } from "../../core/source.js";
import { inspectTable } from "../../metadata/files/table-files.js";
import { RerunProcess } from "../../reconciler/rerun-process.js";
import { requirePaths, resolveDataPath, resolveProgram } from "../config/paths.js";
import { describeOutcome } from "../describe-outcome.js";
import { VERDICT_EXIT_CODES } from "../exit-code.js";
import { report } from "../output.js";
import { isRead, type ReadOptions, readText } from "./check-read.js";

export interface CheckOptions extends ReadOptions {
  table?: string[];
  config?: string;
  source?: string;
  time?: string;
  memory?: string;
  json?: boolean;
}

export async function check(given: string, options: CheckOptions): Promise<number> {
  if (!given.trim() && !isRead(options)) throw new UsageError("The query is empty. Give one SELECT, in quotes.");
  const source = options.table ? await sourceOfTables(options) : await configuredSource(options);
  requirePaths(source);
  source.python = resolveProgram(process.cwd(), options.python) ?? source.python;
  if (source.engine === "pyarrow" && !isRead(options))
    throw new UsageError("PyArrow takes no SQL. Give --columns or --filters.");
  const sql = isRead(options) ? readText(given, options, source) : given;
  if (options.time ?? options.memory) await applyLimits(source.budget, options);
  const reruns = new RerunProcess();
  const outcome = await reruns.verify({ source, replay: { sql } }).finally(() => reruns.close());
  const { flawed_files, ...printed } = outcome;
  report(printed, options, () => describeOutcome(outcome));
  return VERDICT_EXIT_CODES[outcome.verdict];
}

/** Somebody is waiting and chose these files, so the check takes all cores and any number of bytes. */
async function sourceOfTables(options: CheckOptions): Promise<Source> {
  const { table = [], config, source } = options;
  if (config ?? source) throw new UsageError("Give either --table, or --config and --source, and not both.");
  const tables = await Promise.all(table.map(readTable));
  const names = new Set(tables.map(([name]) => name.toLowerCase()));
  if (names.size < tables.length) throw new UsageError("Two --table options have one name. Give each its own.");
  const budget = { ...DEFAULT_BUDGET, threads: availableParallelism(), bytes: Number.MAX_SAFE_INTEGER };
  return {
    name: "check",
    engine: isRead(options) ? "pyarrow" : "duckdb",
    tables: Object.fromEntries(tables),
    roots: [],
    budget,
  };
}

async function readTable(option: string): Promise<[string, Table]> {
  const [, name, written] = /^\s*([^=./\\]+?)\s*=\s*(.+)$/s.exec(option) ?? [];
  if (!name || !written) throw new UsageError(`--table takes NAME=PATH, such as orders=./orders, not "${option}".`);
  const path = resolveDataPath(process.cwd(), written);
  const { format, files } = await inspectTable(path);
  if (format === "parquet" && files.length === 0) {
    throw new UsageError(`Table ${name}: there are no data files at ${path}. Give a Parquet file, a folder or a glob.`);
  }
  return [name, { path }];
}

async function configuredSource({ config, source: name }: CheckOptions): Promise<Source> {
  const { file, sources } = (await import("../config/config.js")).loadConfig(config);
  if (!file) throw new UsageError("Name the data with --table NAME=PATH, or with --config FILE and --source NAME.");
  const source = name === undefined && sources.size === 1 ? [...sources.values()][0] : sources.get(name ?? "");
  if (source) return source;
  const problem = name === undefined ? "" : `${file} has no source named ${name}. `;
  throw new UsageError(`${problem}Give --source one of: ${[...sources.keys()].join(", ") || "(none is configured)"}.`);
}

export async function applyLimits(budget: Budget, { time, memory }: CheckOptions): Promise<void> {
  const { parseOption } = await import("../config/option.js");
  const { rerunMemory, rerunTime } = await import("../config/schema.js");
  budget.seconds = parseOption("--time", time, rerunTime) ?? budget.seconds;
  budget.memoryBytes = parseOption("--memory", memory, rerunMemory) ?? budget.memoryBytes;
}
