import fc from "fast-check";
import { sql } from "kysely";
import { afterAll, expect, test } from "vitest";
import { LAYOUTS } from "../../src/dashboards/panels/layouts.js";
import { readPanel } from "../../src/dashboards/read-panel.js";
import { rollUpPeriod } from "../../src/store/rollups.js";
import { recordSnapshotProgress } from "../../src/store/snapshots.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { times } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const { url, store, stop, reconcile } = await startCollector(scratchFolders()(), { sources: [sourceOf()], rate: 0.3 });
afterAll(stop);

const MINUTE = 60_000;
const START = Date.UTC(2020, 0, 1, 23);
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

async function rollUp(periods = Number.POSITIVE_INFINITY) {
  for (let done = 0; done < periods && (await rollUpPeriod(store, 0)); done++);
}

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
    { weight: 3, arbitrary: fc.constantFrom(1, 3, 100).map((periods) => () => rollUp(periods)) },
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
  await rollUp();
  const { rows } = await sql`SELECT width FROM prunewatch.pieces('2019-12-30Z', '2020-01-05Z', 0, false)`.execute(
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
  await rollUp();
  const rolled = await read();
  expect(rolled).not.toEqual(exact);
  for (const name of ["runs", "bytes_p50", "bytes_p95", "bytes_p99"]) {
    expect(rolled[name] / exact[name]).toBeGreaterThanOrEqual(1);
    expect(rolled[name] / exact[name]).toBeLessThanOrEqual(1.04);
  }
});
