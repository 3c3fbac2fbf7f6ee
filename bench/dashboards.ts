import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { type Service, startService } from "../dist/cli/service/service.js";
import { DEFAULT_RETENTION } from "../dist/core/retention.js";
import { DASHBOARDS } from "../dist/dashboards/panels/dashboards.js";
import { measureTrends } from "../dist/reconciler/alerts/measure-trends.js";
import { readExposure } from "../dist/store/backfills/exposure.js";
import { readRecordedQueries } from "../dist/store/backfills/queries.js";
import type { StoreLocation } from "../dist/store/open.js";
import { tendTables } from "../dist/store/retention/tend-tables.js";
import { rollUpPeriod } from "../dist/store/rollups.js";
import type { Store } from "../dist/store/schema.js";
import { readWorkload } from "../dist/store/workload.js";
import { startPostgres } from "../test/support/postgres-server.js";
import { addHistory, DAY_MS, prepareHistory } from "./history.js";
import { type Benchmark, type Figure, race } from "./measure.js";

const ROUNDS = 3;
const PANEL_MS = 300;
const MINUTE_MS = 60_000;
/** A billion a day. */
const BUSY_SPANS_OF_MINUTE = 720_000;

const PAGES = {
  correctness: "/",
  layouts: "/layouts",
  layouts_30d: "/layouts?range=30d",
  last_15m: "/?range=15m",
  backfills: "/backfills",
  query: "/queries/cfcd208495d565ef",
  incident: "/incidents/1",
  status: "/api/status",
  doctor: "/api/replayability",
  metrics: "/metrics",
};

/** Every panel, page and reading job, on a Postgres server and on the embedded store. */
export const dashboardsBenchmark: Benchmark = async (scratch) => {
  const onServer = async (measure: (service: Service) => Promise<Figure[]>): Promise<Figure[]> => {
    const postgres = await startPostgres();
    // Filling the store need not wait for the disk, and reading it never does.
    const url = `${postgres.url}?options=-c%20synchronous_commit%3Doff`;
    return withService({ url }, measure).finally(postgres.remove);
  };
  return [
    ...(await onServer((service) => fillAndRead("10k", service, 10_000, 0.25))),
    ...(await withService({ folder: join(scratch, "store") }, (service) =>
      fillAndRead("embedded", service, 500_000, 1),
    )),
    ...(await onServer(async (service) => [
      ...(await fillAndRead("10m", service, 10_000_000, 6)),
      await sizes(service.store, 6),
      ...(await busy(service)),
    ])),
  ];
};

async function withService<Result>(
  location: StoreLocation,
  use: (service: Service) => Promise<Result>,
): Promise<Result> {
  const sampling = { rate: 0, cooldownSeconds: 0 };
  const config = { sources: new Map(), sampling, retention: DEFAULT_RETENTION, host: "127.0.0.1", port: 0, tokens: [] };
  const service = await startService(config, location, { ...console, info() {} }, "dashboards");
  return use(service).finally(service.stop);
}

/** The newest five minutes are left unsummed, which is more than a reconciler leaves. */
async function fillAndRead(name: string, service: Service, spans: number, days: number): Promise<Figure[]> {
  const { store } = service;
  const perMinute = Math.ceil((spans * MINUTE_MS) / (days * DAY_MS));
  const start = Date.now() - 5 * MINUTE_MS;
  await prepareHistory(store, days);
  await sumDuring(store, addHistory(store, spans, start - days * DAY_MS, start));
  await sql`ANALYZE`.execute(store);
  for await (const _ of tendTables(store));
  const now = Date.now();
  await addHistory(store, 5 * perMinute, now - 5 * MINUTE_MS, now);
  return read(name, service);
}

/** Summing takes longer than filling, so it starts at once, on the other core. */
async function sumDuring(store: Store, filling: Promise<void>): Promise<void> {
  let isFilling = true;
  const filled = filling.then(() => sql`ANALYZE`.execute(store)).finally(() => (isFilling = false));
  const sum = async (): Promise<void> => {
    while (isFilling) if (!(await rollUpPeriod(store, 0))) await sleep(100);
    while (await rollUpPeriod(store, 0));
  };
  await Promise.all([filled, sum()]);
}

/** Two minutes at a billion spans a day: read while they are unsummed, and then summed. */
async function busy(service: Service): Promise<Figure[]> {
  const { store } = service;
  while (await rollUpPeriod(store, 0));
  const end = Math.floor(Date.now() / MINUTE_MS) * MINUTE_MS;
  await addHistory(store, 2 * BUSY_SPANS_OF_MINUTE, end - 2 * MINUTE_MS, end);
  const figures = await read("busy", service);
  const start = performance.now();
  while (await rollUpPeriod(store, 0));
  const spans_per_s = (2000 * BUSY_SPANS_OF_MINUTE) / (performance.now() - start);
  return [...figures, { name: "rollup", measured: { spans_per_s } }];
}

async function read(name: string, { url, store }: Service): Promise<Figure[]> {
  const get = (path: string) => async (): Promise<unknown> => {
    const response = await fetch(url + path);
    if (!response.ok) throw new Error(`${path} gave HTTP ${response.status}.`);
    return response.text();
  };
  const ids = [...DASHBOARDS.flatMap(({ panels }) => panels.map(({ id }) => id)), "reruns"];
  const panels = await race(ROUNDS, Object.fromEntries(ids.map((id) => [`${id}_ms`, get(`/panels/${id}.csv`)])));
  const slowest = Object.entries(panels)
    .sort(([, a], [, b]) => b - a)
    .slice(0, 4);
  const pages = Object.fromEntries(Object.entries(PAGES).map(([page, path]) => [`${page}_ms`, get(path)]));
  const table = { source: "lake", table_name: "t0" };
  const jobs = {
    trends_ms: () => measureTrends(store),
    workload_ms: () => readWorkload(store, "lake", "t0", 30),
    backfill_queries_ms: () => readRecordedQueries(store, { ...table, folder: "/t0", tables: ["t0"] }, [], 100),
    exposure_ms: () => readExposure(store, table, [], new Date(Date.now() - DAY_MS).toISOString()),
  };
  return [
    {
      name: `slowest_panels_${name}`,
      measured: Object.fromEntries(slowest),
      target: `under ${PANEL_MS} ms`,
      met: slowest.every(([, ms]) => ms < PANEL_MS),
    },
    { name: `pages_${name}`, measured: await race(ROUNDS, pages) },
    { name: `reading_jobs_${name}`, measured: await race(1, jobs) },
  ];
}

/** With indexes. The sums of each width get their share of their table's size. */
async function sizes(store: Store, days: number): Promise<Figure> {
  const bytesOf = (...tables: string[]): string =>
    tables.map((name) => `pg_total_relation_size('${name}')`).join(" + ");
  const sums = (widths: string): string =>
    ["shapes", "totals", "histograms"]
      .map((name) => `prunewatch.rolled_${name}`)
      .map(
        (table) => `(SELECT ${bytesOf(table)} * sum(pg_column_size(sums.*)) FILTER (WHERE width ${widths})::float8
          / sum(pg_column_size(sums.*)) / ${days} / 1e6 FROM ${table} AS sums)`,
      )
      .join(" + ");
  const sample = bytesOf("prunewatch.samples", "prunewatch.sampled_spans", "prunewatch.verdicts");
  const query = `SELECT
    (SELECT sum(pg_total_relation_size(relid))::float8 FROM pg_partition_tree('prunewatch.spans'))
      / (SELECT count(*) FROM prunewatch.spans) AS span_bytes,
    (${sample})::float8 / (SELECT count(*) FROM prunewatch.samples) AS sample_bytes,
    ${sums("< 3600")} AS narrow_sums_mb_per_day, ${sums(">= 3600")} AS wide_sums_mb_per_day`;
  const { rows } = await sql.raw<Record<string, number>>(query).execute(store);
  return { name: "store_size", measured: rows[0] ?? {} };
}
