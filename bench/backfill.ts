import { renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beginBackfill, endBackfill } from "../dist/cli/commands/backfill/commands.js";
import { startService } from "../dist/cli/service/service.js";
import { instrumentDuckDB, shutdown } from "../dist/client/index.js";
import { DEFAULT_RETENTION } from "../dist/core/retention.js";
import { DEFAULT_BUDGET, type Source } from "../dist/core/source.js";
import { eventsTable } from "./events-table.js";
import { type Benchmark, type Figure, race } from "./measure.js";

const ROWS = 10_000_000;
const PARTITIONS = 100;
const ROUNDS = 3;
const QUERY = "SELECT sum(tenant) FROM events WHERE part = 7";

const quiet = { info() {}, warn() {}, error: console.error };

interface Cost {
  ms: number;
  bytes: number;
}

/**
 * From `begin` to the report, without the rewrite between them. The continuous audit is off, so the backfill pays for
 * its own. The full scan is the first `begin`, which has to read and checksum every row.
 */
export const backfillBenchmark: Benchmark = async (scratch) => {
  const folder = join(scratch, "events");
  const { instance } = await eventsTable(folder, ROWS, PARTITIONS);
  const connection = await instance.connect();
  const source: Source = {
    name: "lake",
    engine: "duckdb",
    tables: { events: { path: folder } },
    roots: [],
    budget: { ...DEFAULT_BUDGET, auditShare: 0 },
  };
  const config = {
    ...{
      sources: new Map([["lake", source]]),
      sampling: { rate: 1, cooldownSeconds: 3600 },
      retention: DEFAULT_RETENTION,
      host: "127.0.0.1",
      port: 0,
      tokens: [],
    },
    backfills: { signingKey: join(scratch, "key.pem") },
  };
  const { url, store, stop } = await startService(config, { folder: join(scratch, "store") }, quiet);
  const options = { url, source: "lake", table: "events", by: "bench", reason: "a benchmark" };

  const backfill = async (part: number): Promise<Cost> => {
    const id = `part-${part}`;
    const [begin_ms] = await timed(() => beginBackfill(id, { ...options, where: `part = ${part}` }));
    const [file, draft] = [join(folder, `part=${part}`, "data_0.parquet"), join(scratch, "draft")];
    await connection.run(
      `COPY (SELECT * REPLACE (2 * amount AS amount) FROM read_parquet('${file}', hive_partitioning = false)) TO '${draft}' (FORMAT parquet)`,
    );
    renameSync(draft, file);
    const [end_ms, { state, bytes_read }] = await timed(() => endBackfill(id, options));
    if (state !== "passed") throw new Error(`The backfill is ${state}.`);
    return { ms: begin_ms + end_ms, bytes: bytes_read.checks_before + (bytes_read.checks_after ?? Number.NaN) };
  };
  const median = async (firstPart: number): Promise<Cost> => {
    const costs: Cost[] = [];
    for (let round = 0; round < ROUNDS; round++) costs.push(await backfill(firstPart + round));
    return costs.sort((a, b) => a.ms - b.ms)[ROUNDS >> 1] as Cost;
  };

  try {
    const [ms, { before }] = await timed(() => beginBackfill("first", options));
    await endBackfill("first", options);
    const scan = { ms, bytes: before.bytes };
    const alone = await median(10);
    await instrumentDuckDB(connection, { source: "lake", url }).runAndReadAll(QUERY);
    await shutdown();
    while (!(await store.selectFrom("prunewatch.verdicts").select("verdict").executeTakeFirst())) await sleep(50);
    const replayed = await median(20);
    const { duckdb_scan_ms } = await race(ROUNDS, {
      duckdb_scan_ms: () => connection.run("SELECT bit_xor(hash(COLUMNS(*))) FROM events"),
    });
    return [
      ...figures("backfill", alone, scan),
      ...figures("backfill_with_a_replay", replayed, scan),
      {
        name: "backfill_time_vs_duckdb_hash",
        ratio: alone.ms / duckdb_scan_ms,
        measured: { backfill_ms: alone.ms, duckdb_scan_ms },
      },
    ];
  } finally {
    await stop();
    instance.closeSync();
  }
};

async function timed<Result>(work: () => Promise<Result>): Promise<[number, Result]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

function figures(name: string, cost: Cost, scan: Cost): Figure[] {
  return (["bytes", "ms"] as const).map((unit) => ({
    name: `${name}_${unit === "ms" ? "time" : unit}`,
    ratio: cost[unit] / scan[unit],
    measured: { [`backfill_${unit}`]: cost[unit], [`full_scan_${unit}`]: scan[unit] },
    target: "under 0.1x",
    met: cost[unit] < scan[unit] / 10,
  }));
}
