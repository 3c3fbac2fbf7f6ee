import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import { startService } from "../dist/cli/service/service.js";
import { instrumentDuckDB, shutdown } from "../dist/client/index.js";
import { DEFAULT_RETENTION } from "../dist/core/retention.js";
import { DEFAULT_BUDGET, type Source } from "../dist/core/source.js";
import { DISABLED_OPTIMIZERS } from "../dist/engines/duckdb/switches.js";
import { Reconciler } from "../dist/reconciler/reconciler.js";
import type { Store } from "../dist/store/schema.js";
import { eventsTable } from "./events-table.js";
import type { Benchmark } from "./measure.js";

const ROWS = 10_000_000;
const QUERIES = 200;
const TARGET = 5;

const quiet = { info() {}, warn() {}, error: console.error };

const during = (row: number, length: string): string => {
  const start = `TIMESTAMP '2027-01-01' + INTERVAL ${row} SECOND`;
  return `seen_at >= ${start} AND seen_at < ${start} + INTERVAL ${length}`;
};

/** Two each of point lookups, ranges, aggregates, group-bys and top-n. Each takes a row's number, for its literals. */
const SHAPES: ((row: number) => string)[] = [
  (row) => `SELECT * FROM events WHERE id = ${row}`,
  (row) => `SELECT id, seen_at, amount FROM events WHERE name = 'user-${row % 100_000}'`,
  (row) => `SELECT id, tenant, amount FROM events WHERE ${during(row, "10 MINUTE")}`,
  (row) => `SELECT id, name FROM events WHERE id BETWEEN ${row} AND ${row + 999} ORDER BY id`,
  (row) => `SELECT count(*), min(seen_at), max(amount) FROM events WHERE tenant = ${row % 1000}`,
  (row) => `SELECT count(DISTINCT name), sum(amount) FROM events WHERE ${during(row, "1 HOUR")}`,
  (row) => `SELECT tenant, count(*), max(amount) FROM events WHERE ${during(row, "1 DAY")} GROUP BY tenant`,
  (row) => `SELECT seen_at::DATE AS day, count(*) FROM events WHERE tenant = ${row % 1000} GROUP BY day ORDER BY day`,
  (row) => `SELECT id, name, amount FROM events WHERE tenant = ${row % 1000} ORDER BY amount DESC, id LIMIT 10`,
  (row) =>
    `SELECT name, count(*) AS n FROM events WHERE ${during(row, "1 DAY")} GROUP BY name ORDER BY n DESC, name LIMIT 10`,
];

/** From the queue to the stored verdicts, with the default budget and a cold reconciler, against the bare references. */
export const rerunsBenchmark: Benchmark = async (scratch) => {
  const root = join(scratch, "events");
  const { instance, files } = await eventsTable(root, ROWS);
  // The step shares no factor with 1,000, so no two queries are the same.
  const queries = Array.from({ length: QUERIES }, (_, n) => SHAPES[n % SHAPES.length]?.((n * 1_234_567) % ROWS) ?? "");
  const source: Source = { name: "lake", engine: "duckdb", tables: {}, roots: [root], budget: DEFAULT_BUDGET };
  const sources = new Map([["lake", source]]);
  const config = {
    sources,
    sampling: { rate: 1, cooldownSeconds: 3600 },
    retention: DEFAULT_RETENTION,
    host: "127.0.0.1",
    port: 0,
    tokens: [],
  };
  const { url, store, stop } = await startService(config, { folder: join(scratch, "store") }, quiet, "collector");
  try {
    const db = instrumentDuckDB(await instance.connect(), { source: "lake", url, sampleRate: 1 });
    for (const query of queries) await db.runAndReadAll(query);
    await shutdown();
    // Half of the baseline runs before and half after, so that drift on the machine hits both alike.
    const before = await oneByOne(files, queries.slice(0, QUERIES / 2));
    const rerun_ms = await reconcile(store, sources);
    const one_by_one_ms = before + (await oneByOne(files, queries.slice(QUERIES / 2)));
    const ratio = one_by_one_ms / rerun_ms;
    const measured = { one_by_one_ms, rerun_ms, ...(await countVerdicts(store)) };
    return [{ name: "rerun_vs_one_by_one", measured, ratio, target: `at least ${TARGET}x`, met: ratio >= TARGET }];
  } finally {
    await stop();
  }
};

async function oneByOne(files: string, queries: string[]): Promise<number> {
  const instance = await DuckDBInstance.create(":memory:", { threads: String(DEFAULT_BUDGET.threads) });
  const connection = await instance.connect();
  await connection.run(`
    SET disabled_optimizers = '${DISABLED_OPTIMIZERS.reference}';
    CREATE VIEW events AS FROM read_parquet('${files}');
    FROM events WHERE id < 0`);
  const start = performance.now();
  for (const query of queries) await connection.runAndReadAll(query);
  const elapsed = performance.now() - start;
  connection.closeSync();
  instance.closeSync();
  return elapsed;
}

async function reconcile(store: Store, sources: Map<string, Source>): Promise<number> {
  const start = performance.now();
  const reconciler = new Reconciler(store, sources, quiet);
  while (await store.selectFrom("prunewatch.queue").select("sample_id").limit(1).executeTakeFirst()) await sleep(50);
  const elapsed = performance.now() - start;
  await reconciler.stop();
  return elapsed;
}

async function countVerdicts(store: Store): Promise<Record<string, number>> {
  const matches = await store.selectFrom("prunewatch.verdicts").selectAll().where("verdict", "=", "match").execute();
  if (matches.length !== QUERIES) throw new Error(`Only ${matches.length} of ${QUERIES} reruns are matches.`);
  return {
    on_reported_checksum: matches.filter(({ basis }) => basis === "reported").length,
    on_shared_copy: matches.filter(({ settings }) => settings.shared_copy).length,
  };
}
