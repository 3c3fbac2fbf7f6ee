import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ROWS_PER_FILE, tableOf, writeOrders, writeWithPageIndex } from "./audit-data.js";
import { type Benchmark, type Figure, race } from "./measure.js";

const run = promisify(execFile);
const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const CLI = here("../dist/cli/main.js");
const PYTHON = process.env.PYTHON ?? "python3";
const PRINT_PEAK_MEMORY = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";

// Both contenders are timed as whole commands, start-up included. Either one fails unless the table is sound.
const audit = (table: string, ...nodeFlags: string[]): Promise<{ stderr: string }> =>
  run(process.execPath, [...nodeFlags, CLI, "audit", table]);
const pyarrowLoop = async (table: string): Promise<number> =>
  Number((await run(PYTHON, [here("audit-baseline.py"), table])).stdout);

export const auditBenchmark: Benchmark = async (scratch) => {
  const at = (name: string): string => join(scratch, name);
  const plain = await writeOrders(at("plain"), ROWS_PER_FILE, "WRITE_BLOOM_FILTER false");
  // DuckDB gives a bloom filter to each chunk with a dictionary, so this gives one to all of them.
  const filtered = await writeOrders(at("filtered"), ROWS_PER_FILE, `DICTIONARY_SIZE_LIMIT ${ROWS_PER_FILE}`);
  const zstd = await writeOrders(at("zstd"), ROWS_PER_FILE, "WRITE_BLOOM_FILTER false, COMPRESSION zstd");
  const deltas = await writeOrders(at("deltas"), ROWS_PER_FILE, "WRITE_BLOOM_FILTER false, PARQUET_VERSION v2");
  const indexed = await writeWithPageIndex(plain, at("indexed"));
  const small = await writeOrders(at("small"), 100, "WRITE_BLOOM_FILTER false");

  const table = tableOf(plain, at("footers"), 10);
  const whyNoBaseline = await run(PYTHON, ["-c", "import pyarrow.parquet"]).then(
    () => undefined,
    () => `${PYTHON} cannot import pyarrow; set PYTHON to an interpreter that can`,
  );
  const versus = async (name: string, folder: string, rounds: number, goal?: number): Promise<Figure> =>
    whyNoBaseline
      ? { ...(await alone(name, folder)), target: `baseline not run: ${whyNoBaseline}` }
      : againstPyarrow(name, folder, rounds, goal);
  const writtenByPyarrow = async (name: string): Promise<Figure> => {
    if (whyNoBaseline) return { name, measured: {}, target: `not run: ${whyNoBaseline}` };
    await run(PYTHON, [here("audit-rewrite.py"), plain, at("rewritten")]);
    return versus(name, tableOf(at("rewritten"), at("pyarrow-defaults"), 10), 3);
  };

  return [
    await versus("audit_vs_pyarrow", table, 11, 2),
    await versus("audit_zstd", tableOf(zstd, at("zstd-footers"), 10), 3),
    await writtenByPyarrow("audit_pyarrow_defaults"),
    await versus("audit_page_index", tableOf(indexed, at("page-indexes"), 10), 3),
    await versus("audit_delta_encodings", tableOf(deltas, at("delta-encodings"), 10), 3),
    await versus("audit_bloom_filters", tableOf(filtered, at("bloom-filters"), 10), 3),
    await versus("audit_10000_small_files", tableOf(small, at("small-files"), 10_000), 1),
    await memory(table, tableOf(plain, at("tenfold"), 100, "link")),
  ];
};

async function alone(name: string, table: string): Promise<Figure> {
  return { name, measured: await race(3, { audit_ms: () => audit(table) }) };
}

async function againstPyarrow(name: string, table: string, rounds: number, goal?: number): Promise<Figure> {
  const loopTimes: number[] = [];
  const times = await race(rounds, {
    audit_ms: () => audit(table),
    pyarrow_ms: async () => loopTimes.push(await pyarrowLoop(table)),
  });
  const ratio = times.pyarrow_ms / times.audit_ms;
  const measured = { ...times, pyarrow_best_loop_without_start_up_ms: Math.min(...loopTimes) };
  return { name, measured, ratio, ...(goal && { target: `at least ${goal}x`, met: ratio >= goal }) };
}

async function memory(table: string, tenfold: string): Promise<Figure> {
  const peakMegabytes = async (folder: string): Promise<number> => {
    const { stderr } = await audit(folder, "--import", PRINT_PEAK_MEMORY);
    return Number(stderr.trim().split("\n").at(-1)) / 1024;
  };
  const measured = { peak_1x_mb: await peakMegabytes(table), peak_10x_mb: await peakMegabytes(tenfold) };
  const ratio = measured.peak_10x_mb / measured.peak_1x_mb;
  return { name: "audit_memory_at_10x", measured, ratio, target: "flat: at most 1.25x", met: ratio <= 1.25 };
}
