import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { DuckDBConnection } from "@duckdb/node-api";
import { quoteString } from "../dist/core/sql/quote.js";
import { Footers } from "../dist/metadata/layout/footers.js";
import { summarise } from "../dist/metadata/layout/summary.js";
import { type Benchmark, type Figure, race } from "./measure.js";

const FILES = 10_000;
const GOAL = 2;
const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const run = promisify(execFile);

/** DuckDB has all cores, and keeps its rows to itself: none is decoded into JavaScript. */
export const layoutBenchmark: Benchmark = async (scratch) => {
  const table = join(scratch, "events");
  const connection = await DuckDBConnection.create();
  // Every file has bounds of its own, so the overlaps take real sorting.
  await connection.run(`COPY (
    SELECT i // 100 AS part, i AS id, TIMESTAMP '2027-01-01' + to_seconds(i) AS at_time, (hash(i) % 5000)::INTEGER AS tenant,
      hash(i + 1) % 100000 / 100 AS amount, 'user-' || hash(i + 2) % 1000000 AS name, (i % 9000)::DECIMAL(12, 2) AS tax
    FROM range(${FILES * 100}) AS numbers(i)
  ) TO ${quoteString(table)} (FORMAT parquet, PARTITION_BY part)`);
  const sql = `FROM parquet_metadata(${quoteString(join(table, "*", "*.parquet"))})`;
  const baseline = `const { DuckDBConnection } = require("@duckdb/node-api");
    DuckDBConnection.create().then((connection) => connection.run(process.argv[1]))`;

  const commands = await race(5, {
    layout_ms: () => run(process.execPath, [CLI, "layout", table]),
    parquet_metadata_ms: () => run(process.execPath, ["-e", baseline, sql]),
  });
  const calls = await race(5, {
    layout_ms: async () => summarise(await Footers.read(table)),
    parquet_metadata_ms: () => connection.run(sql),
  });
  connection.closeSync();
  return [figure("layout_10000_files", commands), figure("layout_10000_files_without_start_up", calls)];
};

function figure(name: string, measured: Record<"layout_ms" | "parquet_metadata_ms", number>): Figure {
  const ratio = measured.layout_ms / measured.parquet_metadata_ms;
  return { name, measured, ratio, target: `at most ${GOAL}x`, met: ratio <= GOAL };
}
