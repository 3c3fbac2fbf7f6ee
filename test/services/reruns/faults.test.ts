import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { Reconciler } from "../../../src/reconciler/reconciler.js";
import { readStatus } from "../../../src/store/status.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { times, writeNumbers } from "../../support/parquet.js";
import { scratchFolders } from "../../support/scratch.js";
import { byName, quiet, startCollector, untilQueueIsEmpty } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";

const scratch = scratchFolders();
const tables = { t: writeNumbers(join(scratch(), "t.parquet")) };
const ENDLESS = "SELECT sum(hash(range)) FROM range(10000000000000)";
const lookups = (count) => times(count, (id) => `FROM t WHERE id = ${id}`);
const children = () =>
  String(execFileSync("ps", ["-o", "args=", "--ppid", String(process.pid)])).match(/process\/main/g) ?? [];

async function start(budgets, reconcilerCount = 1) {
  const sources = Object.entries(budgets).map(([name, budget]) => sourceOf({ name, tables, budget }));
  const { url, store, stop } = await startCollector(scratch(), { sources });
  const reconcilers = times(reconcilerCount, () => new Reconciler(store, byName(sources), quiet));
  onTestFinished(() => Promise.all(reconcilers.map((reconciler) => reconciler.stop())).then(stop));
  const send = async (source, texts) => {
    const spans = texts.map((text) => jsonSpan({ "db.query.text": text, "prunewatch.source": source }));
    expect((await sendSpans(url, spans)).status).toBe(200);
  };
  const until = (expected) => vi.waitFor(async () => expect(await readStatus(store)).toMatchObject(expected), 40_000);
  const childOf = (source) => reconcilers[0].pool.all.find(({ sourceName }) => sourceName === source)?.process.child;
  return { store, send, until, childOf };
}

test("a query that crashes the engine's process gets one verdict, and ingest and reruns go on", async () => {
  const { send, until, childOf } = await start({ lake: {} });
  await send("lake", [ENDLESS]);
  const child = await vi.waitUntil(() => childOf("lake"), 20_000);
  await send("lake", lookups(3));
  child.kill("SIGKILL");
  await until({ spans: 4, queued: 0, verdicts: { match: 3, inconclusive: 1 }, reasons: { engine_error: 1 } });
});

test("queries that exhaust the engine's memory, within its own limit or past it, are not tried again", async () => {
  const { send, until } = await start({ lake: { memoryBytes: 64 * 2 ** 20 } });
  await send("lake", ["SELECT len(list(range)) FROM range(1000000000)", "SELECT sum(len(repeat(s, 20000000))) FROM t"]);
  await send("lake", lookups(3));
  await until({ spans: 5, queued: 0, verdicts: { match: 3, inconclusive: 2 }, reasons: { over_budget: 2 } });
});

test("a slow source does not hold up a quick one", async () => {
  const { send, until, childOf } = await start({ slow: { seconds: 600 }, quick: {} });
  await send("slow", [ENDLESS]);
  await vi.waitUntil(() => childOf("slow"), 20_000);
  await send("quick", lookups(10));
  await until({ queued: 1, verdicts: { match: 10, inconclusive: 0 } });
});

test("many sources take turns on a few processes, which end when they are idle", async () => {
  const names = times(12, (n) => `source${n}`);
  const { send, until } = await start(Object.fromEntries(names.map((name) => [name, {}])));
  await Promise.all(names.map((name) => send(name, lookups(3))));
  await until({ queued: 0, verdicts: { match: 36 } });
  expect(children()).toHaveLength(4);
  const later = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 31_000);
  await vi.waitUntil(() => children().length === 0, 10_000).finally(() => later.mockRestore());
});

test("several reconcilers give each sample one verdict, and the totals stay right", async () => {
  const { store, send, until } = await start({ lake: {}, other: { backlog: 20 } }, 3);
  await Promise.all([send("lake", lookups(100)), send("other", lookups(300)), send("unknown", lookups(1200))]);
  await until({ queued: 0, reasons: { no_source: 1200, shed: expect.any(Number) } });
  const { rows } = await sql`
    SELECT name, source, sum(amount)::integer AS amount FROM prunewatch.totals GROUP BY 1, 2`.execute(store);
  const total = (name, source) => rows.find((row) => row.name === name && row.source === source).amount;
  expect(total("match", "lake")).toBe(100);
  expect(total("match", "other")).toBeGreaterThanOrEqual(20);
  expect(total("match", "other") + total("inconclusive", "other")).toBe(300);
  expect(["lake", "other", "(none)"].map((source) => total("queued", source))).toEqual([0, 0, 0]);
});

test("all reconcilers draw on one budget.share, whose last part is kept for firsts", async () => {
  const { store, send, until } = await start({ lake: { share: 1e-9 }, free: {} }, 2);
  const spent = async () =>
    (await sql`SELECT spent_seconds FROM prunewatch.rerun_time`.execute(store)).rows[0]?.spent_seconds;
  await sql`INSERT INTO prunewatch.rerun_time VALUES ('lake', 46, now())`.execute(store);
  await send("lake", lookups(5));
  await vi.waitUntil(async () => (await spent()) > 46, 20_000);
  await send("free", lookups(1));
  await until({ queued: 4, verdicts: { match: 2 } });
  await sql`UPDATE prunewatch.rerun_time SET spent_seconds = 0`.execute(store);
  await untilQueueIsEmpty(store);
});
