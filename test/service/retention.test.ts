import { sql } from "kysely";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { Retainer } from "../../src/reconciler/retainer.js";
import { keepCurrent, recordAudits } from "../../src/store/file-audits.js";
import { dropOldestDay } from "../../src/store/retention/drop-day.js";
import { recordSnapshotProgress } from "../../src/store/snapshots.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { times } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { quiet, startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";
import { DAY, expire, expireEverySpan, rollUp } from "../support/sums.js";

const scratch = scratchFolders();
const MIDNIGHT = Math.floor(Date.now() / (1000 * DAY)) * 1000 * DAY;
const at = (daysAgo, minutes = 0) => MIDNIGHT - 1000 * DAY * daysAgo + 60_000 * minutes;

async function start() {
  const service = await startCollector(scratch(), { sources: [sourceOf()] });
  onTestFinished(service.stop);
  const rowsOf = async (query) => (await query.execute(service.store)).rows;
  const spanAt = (time, name) =>
    jsonSpan(
      {
        ...{ "db.query.text": `select random() as ${name}`, "prunewatch.bytes.opened": 100 },
        ...{ "prunewatch.snapshot": name, "prunewatch.snapshot.paths": ["/lake"] },
      },
      { at: time },
    );
  return {
    ...service,
    rowsOf,
    send: (moments, name = "steady") =>
      sendSpans(
        service.url,
        moments.map((time) => spanAt(time, name)),
      ),
    get: async (path) => (await fetch(service.url + path)).text(),
    count: async (table) => (await rowsOf(sql`SELECT count(*) FROM ${sql.table(table)}`))[0].count,
    summed: async (from, to, step = 0) => {
      const sums = sql`prunewatch_views.totals(${new Date(from)}, ${new Date(to)}, ${1000 * step})`;
      return (await rowsOf(sql`SELECT coalesce(sum(spans), 0)::int AS spans FROM ${sums}`))[0].spans;
    },
  };
}

test("a day is dropped only once it is summed, and then charts, status and metrics are as they were", async () => {
  const { store, send, reconcile, get, count } = await start();
  await send([at(11, 1439), at(10), at(10, 70)]);
  await send([at(1, 5)]);
  await send([at(10, 600)], "rare");
  await reconcile();
  await expire(store, 5);
  expect([await count("prunewatch.spans"), await count("prunewatch.verdicts")]).toEqual([5, 5]);

  await rollUp(store);
  const panels = ["summary", "verdicts", "bytes-over-time", "percentiles", "waste", "unchecked"];
  const look = async () => [
    ...(await Promise.all(panels.map((id) => get(`/panels/${id}.csv?range=30d`)))),
    await get("/api/status"),
    (await get("/metrics")).split("\n").filter((line) => line.includes("_total")),
  ];
  const before = await look();
  expect(before[0]).toContain(",5,");
  await Promise.all(times(3, () => expire(store, 5)));
  await expire(store, 5);
  expect(await look()).toEqual(before);
  const tables = ["spans", "samples", "sampled_spans", "verdicts", "firsts", "snapshots", "snapshot_uses"];
  for (const table of tables.map((name) => `prunewatch.${name}`).concat("prunewatch_private.snapshot_paths")) {
    expect([table, await count(table)]).toEqual([table, 1]);
  }
  expect([await count("prunewatch_private.replays"), await count("prunewatch.queries")]).toEqual([1, 2]);

  await expire(store, 5, 5);
  expect(JSON.parse(await get("/api/status")).spans).toBe(1);
  expect(await count("prunewatch.queries")).toBe(1);
});

test("where the spans are gone, an hour counts in the range that it starts in, whatever the step", async () => {
  const { store, send, summed } = await start();
  await send([at(10, 10), at(10, 50), at(10, 70), at(9, 10)]);
  await rollUp(store);
  expect(await dropOldestDay(store, 5 * DAY)).toBe(true);
  for (const step of [0, 15, 300, 3600, DAY]) {
    const parts = [await summed(at(11), at(10, 30), step), await summed(at(10, 30), at(9, 5), step)];
    expect([step, ...parts, await summed(at(9, 5), at(8), step)]).toEqual([step, 2, 1, 1]);
  }
});

test("a late span adds to the sums of a dropped day, and a late verdict or audit erases none", async () => {
  const { store, send, reconcile, summed, count } = await start();
  await send([at(10, 10), at(10, 10), at(10, 70), at(1)]);
  await rollUp(store);
  // Only the day is dropped, and its samples stay in the queue.
  await dropOldestDay(store, 5 * DAY);
  await reconcile();
  await recordSnapshotProgress(store, "lake", [
    { snapshot: "steady", state: "audited", flawed_columns: [], unchecked_columns: [] },
  ]);
  expect(await summed(at(11), at(9))).toBe(3);
  await rollUp(store);
  expect([await summed(at(11), at(9)), await summed(at(10), at(10, 60))]).toEqual([3, 2]);

  // The collector may remember the partition for a moment, and asks for a retry.
  await vi.waitUntil(async () => (await send([at(10, 10)])).ok, { timeout: 20_000, interval: 500 });
  const sumOnePeriod = () => rollUp(store, { periods: 1 });
  for (const step of [async () => {}, ...times(4, () => sumOnePeriod), () => expire(store, 5)]) {
    await step();
    const counts = [await summed(at(11), at(9)), await summed(at(10), at(10, 60)), await summed(at(11), at(9), 60)];
    expect(counts).toEqual([4, 3, 4]);
  }
  expect(await count("prunewatch.spans")).toBe(1);
});

test("a snapshot and a query's text stay if a span that is not yet summed has used them again", async () => {
  const { store, send, count } = await start();
  await send([at(10)], "monthly");
  await rollUp(store);
  await send([at(1)], "monthly");
  await sql`DELETE FROM prunewatch.samples`.execute(store);
  await expire(store, 5, 5);
  const tables = ["prunewatch.spans", "prunewatch.snapshots", "prunewatch.queries"];
  expect(await Promise.all(tables.map(count))).toEqual([1, 1, 1]);
});

test("an incident's impact is not put on record from sums that are behind", async () => {
  const { store, send, rowsOf } = await start();
  await send([at(3)]);
  await rowsOf(sql`UPDATE prunewatch.stale_periods SET marked_at = ${new Date(at(3))}`);
  await rowsOf(sql`
    INSERT INTO prunewatch.incidents (source, engine, subject, table_name, cause, severity, flawed_columns, resolved_at, resolution)
    VALUES ('lake', 'duckdb', 't', 't', 'metadata', 'page', '{}', ${new Date(at(2))}, 'Rewritten.')`);
  const isRecorded = async () => {
    await expire(store, 5);
    return (await rowsOf(sql`SELECT impact FROM prunewatch.incidents`))[0].impact !== null;
  };
  expect(await isRecorded()).toBe(false);
  await rollUp(store);
  expect(await isRecorded()).toBe(true);
});

test("a reconciler with a shorter retention deletes nothing until the longer one has been gone for a day", async () => {
  const { store, send, count, rowsOf } = await start();
  await send([at(10)]);
  await rollUp(store);
  const warnings = [];
  const log = { ...quiet, warn: (fields) => warnings.push(fields) };
  const spansAfterTurn = async (days) => {
    await rowsOf(sql`DELETE FROM prunewatch.turns WHERE job IN ('retention', 'statistics')`);
    const retainer = new Retainer(store, { spansSeconds: days * DAY, rollupsSeconds: 99 * DAY }, 0, log);
    const lastStep = sql`SELECT FROM prunewatch.turns WHERE job = 'statistics'`;
    await vi.waitUntil(async () => (await rowsOf(lastStep)).length, { timeout: 20_000 }).finally(() => retainer.stop());
    return count("prunewatch.spans");
  };
  const passDay = () => rowsOf(sql`UPDATE prunewatch.retentions SET doubted_at = doubted_at - interval '24 hours'`);
  expect([await spansAfterTurn(30), await spansAfterTurn(2)]).toEqual([1, 1]);
  expect(warnings).toEqual([{ spans_days: 30, rollups_days: 99 }]);
  await spansAfterTurn(30);
  await passDay();
  expect(await spansAfterTurn(2)).toBe(1);
  await passDay();
  expect(await spansAfterTurn(2)).toBe(0);
});

test("a reader that holds the spans puts the drop off, and ingest goes on", async () => {
  const { store, send, count, summed } = await start();
  await send([at(10, 10)]);
  await rollUp(store);
  // The embedded store has one connection, so nothing can hold it.
  if (inject("postgresUrl")) {
    await store.transaction().execute(async (reader) => {
      await sql`SELECT FROM prunewatch.spans`.execute(reader);
      const [, answer] = await Promise.all([expire(store, 5), send([at(1)])]);
      expect([answer.status, await count("prunewatch.spans"), await count("prunewatch.samples")]).toEqual([200, 2, 2]);
      expect(await summed(at(10, 5), at(10, 15))).toBe(1);
    });
  }
  const retainers = times(2, () => new Retainer(store, { spansSeconds: 5 * DAY, rollupsSeconds: 99 * DAY }, 0, quiet));
  onTestFinished(() => Promise.all(retainers.map((retainer) => retainer.stop())));
  const old = store
    .selectFrom("prunewatch.samples")
    .select("id")
    .where("started_at", "<", new Date(at(5)));
  await vi.waitUntil(async () => (await old.execute()).length === 0, { timeout: 20_000 });
  expect(await summed(at(11), at(9))).toBe(1);
});

test("the audit of a file stays while the file does, and for the retention after that", async () => {
  const { store, rowsOf } = await start();
  const notes = { table_name: "t", data_path: null, bytes_read: 1, findings: [], hazards: [], unchecked: [] };
  await recordAudits(
    store,
    "lake",
    ["kept", "replaced"].map((key) => ({ key, path: key, ...notes })),
  );
  await sql`UPDATE prunewatch.file_audits SET changed_at = ${new Date(at(90))}`.execute(store);
  await keepCurrent(store, "lake", ["kept"]);
  const keys = async () => (await rowsOf(sql`SELECT key FROM prunewatch.file_audits ORDER BY 1`)).map(({ key }) => key);
  await expire(store, 5);
  expect(await keys()).toEqual(["kept", "replaced"]);
  await expireEverySpan(store);
  expect(await keys()).toEqual(["kept"]);
});

test("the spans and their partitions get statistics", async () => {
  const { store, send, rowsOf } = await start();
  await send(times(600, (index) => at(1, index)));
  await expire(store, 5);
  const analyzed = await rowsOf(sql`SELECT tablename FROM pg_stats WHERE attname = 'duration_ms'`);
  const day = new Date(at(1)).toISOString().slice(0, 10).replaceAll("-", "");
  expect(analyzed.map(({ tablename }) => tablename)).toEqual(expect.arrayContaining(["spans", `spans_${day}`]));
});
