import fc from "fast-check";
import { sql } from "kysely";
import { afterAll, expect, test } from "vitest";
import { LAYOUTS } from "../../src/dashboards/panels/layouts.js";
import { readPanel } from "../../src/dashboards/read-panel.js";
import { readExposure } from "../../src/store/backfills/exposure.js";
import { readRecordedQueries } from "../../src/store/backfills/queries.js";
import { recordSnapshotProgress } from "../../src/store/snapshots.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { times } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";
import { rollUp } from "../support/sums.js";

const { url, store, stop, reconcile } = await startCollector(scratchFolders()(), { sources: [sourceOf()], rate: 0.3 });
afterAll(stop);

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const START = (Math.floor(Date.now() / DAY) - 10) * DAY - 60 * MINUTE;
/** Around the edges of periods, of hours and of a day. */
const MINUTES = [0, 4, 5, 59, 60, 61, 125, 1499, 1500, 1504];

const send = (minutes, bytes, snapshot = "first", table = "orders") =>
  sendSpans(
    url,
    bytes.map((value) =>
      jsonSpan(
        {
          ...{ "db.query.text": "select ?", "db.collection.name": table, "prunewatch.bytes.opened": value },
          ...{ "prunewatch.snapshot": snapshot, "prunewatch.snapshot.paths": ["/lake"] },
        },
        { at: START + minutes * MINUTE },
      ),
    ),
  );

async function sumsOf(rows, step) {
  const bucket = step ? sql`date_bin(make_interval(secs => ${step}), time, 'epoch')` : sql`0`;
  const query = sql`
    SELECT ${bucket}, coverage, unchecked_reason, min(first_at), sum(spans)::int AS spans, sum(inconclusive)::int AS reruns, sum(bytes)
    FROM ${rows} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`;
  return (await query.execute(store)).rows;
}

test("totals equal the spans' own over any range, whatever has come late and however much has been rolled up", async () => {
  const minute = fc.constantFrom(...MINUTES);
  const snapshot = fc.constantFrom("first", "second", "third");
  const change = fc.oneof(
    {
      weight: 3,
      arbitrary: fc.tuple(minute, snapshot).map(
        ([at, name]) =>
          () =>
            send(at, [at, 7, 1000], name),
      ),
    },
    { weight: 3, arbitrary: fc.constantFrom(1, 3, 100).map((periods) => () => rollUp(store, { periods })) },
    { weight: 1, arbitrary: fc.constant(reconcile) },
    {
      weight: 1,
      arbitrary: fc.tuple(snapshot, fc.boolean()).map(([name, isFlawed]) => () => {
        const found = isFlawed ? { state: "pending", flawed_columns: ["a"] } : { state: "audited", flawed_columns: [] };
        return recordSnapshotProgress(store, "lake", [{ snapshot: name, unchecked_columns: [], ...found }]);
      }),
    },
  );
  const edge = fc.constantFrom(-2000, 3000, 3000, ...MINUTES);
  const steps = fc.sample(fc.tuple(change, edge, edge, fc.constantFrom(0, 0, 60, 900, 10_800)), {
    seed: 7,
    numRuns: 60,
  });
  for (const [apply, one, other, step] of steps) {
    await apply();
    for (const edges of [[one, other].sort((a, b) => a - b), [-2000, 3000]]) {
      const [from, to] = edges.map((minutes) => new Date(START + minutes * MINUTE));
      expect(await sumsOf(sql`prunewatch_views.totals(${from}, ${to}, ${1000 * step})`, step)).toEqual(
        await sumsOf(sql`prunewatch.span_totals WHERE time >= ${from} AND time < ${to}`, step),
      );
    }
  }
  await rollUp(store);
  const { rows } =
    await sql`SELECT width FROM prunewatch.pieces(${new Date(START + 60 * MINUTE - 2 * DAY)}, ${new Date(START + 60 * MINUTE + 4 * DAY)}, 0, false)`.execute(
      store,
    );
  expect(rows).toEqual([{ width: 86_400 }]);
});

test("a percentile over rolled-up spans is at most 4% high", async () => {
  await send(
    10,
    times(1000, (index) => 1000 * (index + 1)),
    "first",
    "wide",
  );
  const selection = { from: new Date(0), to: new Date(), bucketSeconds: 1, filters: { table_name: "wide" } };
  const read = async () =>
    (
      await readPanel(
        store,
        LAYOUTS.panels.find(({ id }) => id === "percentiles"),
        selection,
      )
    )[0];
  const exact = await read();
  expect(exact).toMatchObject({ runs: 1000, bytes_p50: 500_000, bytes_p95: 950_000, bytes_p99: 990_000 });
  await rollUp(store);
  const rolled = await read();
  expect(rolled).not.toEqual(exact);
  for (const name of ["runs", "bytes_p50", "bytes_p95", "bytes_p99"]) {
    expect(rolled[name] / exact[name]).toBeGreaterThanOrEqual(1);
    expect(rolled[name] / exact[name]).toBeLessThanOrEqual(1.04);
  }
});

test("too many spans to read are counted as not yet summed, except for a backfill", async () => {
  const [from, to] = [new Date(START + 30 * MINUTE), new Date(START + 31 * MINUTE)];
  const add = (count) =>
    sql`
    INSERT INTO prunewatch.spans (trace_id, span_id, started_at, failed, query_hash, source, table_name)
    SELECT md5(random()::text), '', ${from}, false, 'many', 'lake', 'crowded' FROM generate_series(1, ${count}::int)`.execute(
      store,
    );
  const reasons = async () => {
    const sums = await sumsOf(sql`prunewatch_views.totals(${from}, ${to})`, 0);
    return Object.fromEntries(sums.map(({ unchecked_reason, spans }) => [unchecked_reason, spans]));
  };
  await send(30, [1]);
  await sql`DELETE FROM prunewatch.snapshots`.execute(store);
  await add(20_000);
  expect(await reasons()).toEqual({ not_summed: 20_001 });
  const summary = await fetch(`${url}/panels/summary.csv?range=30d&table=crowded`);
  expect(await summary.text()).toContain("0,0,20000,0,0");
  await rollUp(store);
  await add(5);
  expect(await reasons()).toEqual({ no_snapshot: 20_001, not_summed: 5 });
  const table = { source: "lake", table_name: "crowded" };
  expect((await readExposure(store, table, [], new Date(START).toISOString())).runs).toBe(20_005);
  const replayable = { "db.query.text": "select 1 from crowded", "db.collection.name": "crowded" };
  await sendSpans(url, [jsonSpan(replayable, { at: +from })]);
  const chosen = await readRecordedQueries(store, { ...table, folder: "/crowded", tables: ["orders", "wide"] }, [], 10);
  expect(chosen).toMatchObject([{ query: "select ? from crowded" }]);
  const page = await fetch(`${url}/layouts?range=30d`);
  expect([page.status, await page.text()]).toEqual([200, expect.not.stringContaining(">null<")]);
  await rollUp(store);
  expect(await reasons()).toEqual({ no_snapshot: 20_007 });
});
