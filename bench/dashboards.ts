import { sql } from "kysely";
import { startService } from "../dist/cli/service/service.js";
import { DEFAULT_RETENTION } from "../dist/core/retention.js";
import { DASHBOARDS } from "../dist/dashboards/panels/dashboards.js";
import { rollUpPeriod } from "../dist/store/rollups.js";
import { startPostgres } from "../test/support/postgres-server.js";
import { type Benchmark, type Figure, race } from "./measure.js";

const SPANS = 1_000_000;
const ROUNDS = 3;

/** Six days of 200 shapes on 10 tables, through 3 layout versions. One span in 100 has a verdict. */
const FILL = [
  "SELECT prunewatch.add_partition(now() - n * interval '1 day') FROM generate_series(0, 6) AS n",
  "INSERT INTO prunewatch.snapshots (source, snapshot, state) SELECT 'lake', 's' || n, 'audited' FROM generate_series(0, 2000) AS n",
  `INSERT INTO prunewatch.spans (trace_id, span_id, started_at, failed, system, source, table_name, query_hash, snapshot,
    layout_version, groups_considered, groups_read, bytes_opened, rows_scanned, rows_surviving, engine_version)
  SELECT md5(n::text), left(md5(n::text), 16), now() - interval '6 days' * (1 - n / ${SPANS}.0), false, 'duckdb', 'lake',
    't' || n % 10, 'q' || n % 200, 's' || n / ${SPANS / 2000}, 'v' || 3 * (n - 1) / ${SPANS}, 100, 1 + 20 * random(),
    1e5 * (1 + n % 200) * (0.5 + random()), 10000, '{10}', 'v2'
  FROM generate_series(1, ${SPANS}) AS n`,
  "INSERT INTO prunewatch.samples (started_at, trace_id, span_id, chosen_by) SELECT started_at, trace_id, span_id, 'rate' FROM prunewatch.spans WHERE trace_id < '029'",
  `INSERT INTO prunewatch.verdicts (sample_id, verdict, basis, detail, tolerance, snapshot, engine_version, settings)
  SELECT id, 'match', 'reported', '', false, snapshot, 'v2', '{}' FROM prunewatch.samples JOIN prunewatch.spans USING (started_at, trace_id, span_id)`,
  "ANALYZE",
];

/** Whole pages and single panels over HTTP, on a Postgres server, before the spans are rolled up and after. */
export const dashboardsBenchmark: Benchmark = async () => {
  const postgres = await startPostgres();
  const config = {
    sources: new Map(),
    sampling: { rate: 0, cooldownSeconds: 0 },
    retention: DEFAULT_RETENTION,
    host: "127.0.0.1",
    port: 0,
    tokens: [],
  };
  const { url, store, stop } = await startService(config, postgres, { ...console, info() {} }, "dashboards");
  const get = (path: string) => async (): Promise<unknown> => {
    const response = await fetch(url + path);
    if (!response.ok) throw new Error(`${path} gave HTTP ${response.status}.`);
    return response.text();
  };
  try {
    for (const statement of FILL) await sql.raw(statement).execute(store);
    const unrolled = await race(1, { layouts_ms: get("/layouts") });
    const start = performance.now();
    while (await rollUpPeriod(store, 0));
    const rollup_ms = performance.now() - start;
    await sql`ANALYZE`.execute(store);
    const pages = {
      correctness_ms: get("/"),
      layouts_ms: get("/layouts"),
      query_ms: get("/queries/q7"),
      status_ms: get("/api/status"),
    };
    const ids = DASHBOARDS.flatMap(({ panels }) => panels.map(({ id }) => id));
    const panels = await race(ROUNDS, Object.fromEntries(ids.map((id) => [`${id}_ms`, get(`/panels/${id}.csv`)])));
    const slowest = Object.entries(panels)
      .sort(([, a], [, b]) => b - a)
      .slice(0, 3);
    const figures: Figure[] = [
      { name: "dashboards_without_rollups", measured: { ...unrolled, rollup_ms } },
      { name: "dashboard_pages", measured: await race(ROUNDS, pages) },
      { name: "slowest_panels", measured: Object.fromEntries(slowest) },
    ];
    return figures;
  } finally {
    await stop();
    postgres.remove();
  }
};
