import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBConnection } from "@duckdb/node-api";
import { expect, onTestFinished, test, vi } from "vitest";
import { instrumentDuckDB, shutdown } from "../../src/client/index.js";
import { openStore } from "../../src/store/open.js";
import { readVerifiedSpans } from "../../src/store/verified-spans.js";
import { cli, serve } from "../support/cli.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { raiseMinimum, times, writeNumbers } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { newStoreLocation } from "../support/stores.js";

const scratch = scratchFolders();
const folder = scratch();
const config = join(folder, "prunewatch.yaml");
writeNumbers(join(folder, "orders", "part-0.parquet"), raiseMinimum);
writeFileSync(config, "sources:\n  lake: { engine: duckdb, tables: { orders: ./orders } }\nsampling: { rate: 1 }\n");

const stock = (sql) => jsonSpan({ "db.system.name": "duckdb", "db.query.text": sql });
const statusOf = async ({ url }) => (await fetch(`${url}/api/status`)).json();
const untilDecided = (service) => vi.waitUntil(async () => (await statusOf(service)).queued === 0, { timeout: 40_000 });

async function start(location, ...options) {
  const service = await serve(location, "--config", config, ...options);
  onTestFinished(() => service.stop("SIGKILL"));
  return service;
}

test("a real query over a narrowed footer ends as a mismatch in the store", async () => {
  const location = await newStoreLocation(scratch());
  const service = await start(location);
  const db = instrumentDuckDB(await DuckDBConnection.create(), { source: "lake", url: service.url });
  await db.run(`CREATE VIEW orders AS FROM '${folder}/orders/*.parquet'`);
  expect((await db.runAndReadAll("SELECT s FROM orders WHERE v = $1", [1000])).getRows()).toEqual([]);
  await db.runAndReadAll("SELECT s FROM orders WHERE v = $1", [2000]);
  await shutdown();
  await sendSpans(
    service.url,
    ["FROM orders WHERE v < 1001", "DROP TABLE orders", "FROM orders WHERE v = ?"].map(stock),
  );
  await untilDecided(service);
  await vi.waitUntil(async () => (await statusOf(service)).audit.findings > 0, { timeout: 20_000 });

  const status = await cli(["status", "--url", service.url, "--json"]);
  expect(status.code).toBe(1);
  expect(JSON.parse(status.stdout)).toMatchObject({
    spans: 5,
    verdicts: { match: 1, mismatch: 2, inconclusive: 2 },
    reasons: { refused: 1, not_replayable: 1 },
    coverage: { rerun: 2, unchecked: 3 },
    audit: { files: 1, findings: 1 },
  });
  const shown = await cli(["status", "--url", service.url]);
  expect(shown.stdout).toContain("select s from orders where v = ?");
  expect(shown.stdout).toMatch(/cause metadata.*\n {2}--> part-0.parquet, row group 1, column v: /);
  const doctor = await cli(["doctor", "--config", config, "--url", service.url]);
  expect(doctor).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("60% of the newest 5 spans can be replayed"),
  });
  expect(doctor.stdout).toMatch(/20% {2}refused: .*\n.*drop table orders/);
  expect(await service.stop()).toBe(0);
  expect(service.log.filter((line) => line.includes('"msg":"mismatch"'))).toHaveLength(2);
  expect([...service.log, shown.stdout].join()).not.toMatch(/name-100|[=<] 100[01]/);

  const store = await openStore(location);
  const mismatches = (await readVerifiedSpans(store)).filter(({ verdict }) => verdict === "mismatch");
  const verdicts = await store
    .selectFrom("prunewatch.verdicts")
    .selectAll()
    .where("verdict", "=", "mismatch")
    .execute();
  await store.destroy();
  expect(mismatches).toMatchObject([
    { basis: "reported", groups_read: 0, groups_considered: 4, missing_rows: [{ s: "name-100" }] },
    { basis: "paired", groups_read: null, missing_rows: [{ id: 100 }] },
  ]);
  expect(verdicts[0]).toMatchObject({
    engine_version: "v2.0.0",
    settings: { threads: "1" },
    reference: { groups_read: 4 },
  });
});

test("acknowledged spans survive kill -9, and a stop in mid-rerun loses no sample", async () => {
  const location = await newStoreLocation(scratch());
  const collector = await start(location, "--only", "collector");
  const spans = times(10, (index) => stock(`SELECT count(*) FROM orders, range(20000) WHERE id + range > ${index}`));
  expect((await sendSpans(collector.url, spans)).status).toBe(200);
  await collector.stop("SIGKILL");

  const interrupted = await start(location, "--only", "reconciler");
  expect((await sendSpans(interrupted.url, spans)).status).toBe(404);
  await vi.waitUntil(async () => (await statusOf(interrupted)).verdicts.match > 0, { timeout: 20_000, interval: 10 });
  expect(await interrupted.stop()).toBe(0);

  const service = await start(location);
  await sendSpans(service.url, spans);
  await untilDecided(service);
  expect(await statusOf(service)).toMatchObject({ spans: 10, verdicts: { match: 10, mismatch: 0, inconclusive: 0 } });
});
