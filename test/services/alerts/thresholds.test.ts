import { expect, test } from "vitest";
import { announceThresholds } from "../../../src/reconciler/alerts/announce.js";
import { measureTrends } from "../../../src/reconciler/alerts/measure-trends.js";
import { alertRules } from "../../../src/reconciler/alerts/rules.js";
import { shedSamples } from "../../../src/store/shed.js";
import { addSpans, enqueueAll, hadTraffic, run, scrape, start } from "./support.js";

const BEFORE = [20 * 60, 60];
const RECENT = [30, 6];

async function watch(thresholds = {}) {
  const { store, url } = await start({ only: "collector" });
  const look = async () => {
    await measureTrends(store);
    await announceThresholds(store, alertRules(thresholds));
    return (await run(store, "DELETE FROM prunewatch.outbox RETURNING notice")).map(({ notice }) => notice);
  };
  /** The notices that come if things stay as they are for five minutes. */
  const notices = async () => {
    const first = await look();
    expect(first.filter(({ status }) => status === "firing")).toEqual([]);
    await run(store, "UPDATE prunewatch.alerts SET since = since - interval '5 minutes'");
    return [...first, ...(await look())];
  };
  const told = async () => (await notices()).map(({ status, alert }) => `${status} ${alert}`);
  return { store, url, notices, told };
}

test("a fresh install raises nothing", async () => {
  expect(await (await watch({ silenceSeconds: 1 })).told()).toEqual([]);
});

const DAY = 24 * 60;

test.each([
  ["steady traffic that stopped", [[180, 20]], true],
  ["days of traffic that stopped", [[9 * DAY, 20]], true],
  ["steady traffic that goes on", [[180, 0]], false],
  ["a short pause", [[180, 10]], false],
  ["a handful of queries", [[40, 30]], false],
  [
    "a job that ended at this time yesterday too",
    [
      [DAY + 180, DAY + 10],
      [180, 20],
    ],
    false,
  ],
  [
    "a weekend like the last",
    [
      [8 * DAY, 7 * DAY + 20],
      [5 * DAY, 20],
    ],
    false,
  ],
])("silence after %s", async (_, spells, fires) => {
  const { store, told } = await watch();
  await hadTraffic(store, ...spells);
  expect(await told()).toEqual(fires ? ["firing silent_collector"] : []);
});

test("with alerts.silence any pause counts, is told once, and ends with the next span", async () => {
  const { store, notices, told } = await watch({ silenceSeconds: 600 });
  await hadTraffic(store, [40, 30]);
  expect(await notices()).toMatchObject([{ source: "lake", summary: expect.stringContaining("for 30 min") }]);
  expect(await told()).toEqual([]);
  await addSpans(store, 1, [1, 0]);
  expect(await told()).toEqual(["resolved silent_collector"]);
});

test("a backlog fires when it is old, long and not shrinking", async () => {
  const { store, url, told } = await watch();
  await addSpans(store, 10, [1, 0]);
  await enqueueAll(store, 60);
  expect(await told()).toEqual([]);
  await addSpans(store, 190, [1, 0]);
  await enqueueAll(store, 0);
  expect(await told()).toEqual(["firing growing_backlog"]);
  await run(store, "UPDATE prunewatch.activity SET period = period - interval '1 hour' WHERE name = 'queued'");
  expect(await told()).toEqual([]);
  await run(store, "DELETE FROM prunewatch.queue WHERE sample_id <= 5");
  expect(await told()).toEqual(["resolved growing_backlog"]);
  expect(await scrape(url)).toMatchObject({
    'prunewatch_backlog_samples{source="lake"}': 195,
    'prunewatch_backlog_growth_samples{source="lake"}': -5,
  });
});

test("shedding fires, though it keeps the backlog young and leaves most queries covered", async () => {
  const { store, url, told } = await watch();
  await addSpans(store, 200, [1, 0]);
  await enqueueAll(store, 0);
  await shedSamples(store, "lake", 80);
  expect(await told()).toEqual(["firing shed_samples"]);
  expect(await scrape(url)).toMatchObject({ 'prunewatch_recently_shed_samples{source="lake"}': 120 });
  await run(store, "UPDATE prunewatch.activity SET period = period - interval '1 hour' WHERE name <> 'spans'");
  expect(await told()).toEqual(["resolved shed_samples"]);
});

const audit = (store, snapshot) =>
  run(store, `INSERT INTO prunewatch.snapshots (source, snapshot, state) VALUES ('lake', '${snapshot}', 'audited')`);

test("coverage falls when the audit does not keep up, and recovers when it has", async () => {
  const { store, url, notices, told } = await watch();
  await audit(store, "old");
  await addSpans(store, 20_000, BEFORE, { snapshot: "'old'" });
  await addSpans(store, 200, RECENT, { snapshot: "CASE WHEN n % 2 = 0 THEN 'old' ELSE 'new' END" });
  expect(await notices()).toMatchObject([{ alert: "falling_coverage", facts: { Source: "lake", Table: "orders" } }]);
  expect(await scrape(url)).toMatchObject({ 'prunewatch_coverage_drop_ratio{source="lake",table="orders"}': 0.5 });
  await audit(store, "new");
  expect(await told()).toEqual(["resolved falling_coverage"]);
  expect(await scrape(url)).toMatchObject({ 'prunewatch_coverage_drop_ratio{source="lake",table="orders"}': 0 });
});

test("a drop in bytes fires until a rerun of such a query matches", async () => {
  const { store, notices, told } = await watch();
  await addSpans(store, 100, BEFORE, { bytes_opened: "1e6" });
  await addSpans(store, 8000, RECENT, { bytes_opened: "1e4" });
  expect(await notices()).toMatchObject([{ alert: "unverified_drop", summary: expect.stringContaining("99% less") }]);
  const matchOne = (bytes) =>
    run(
      store,
      `WITH sample AS (
        INSERT INTO prunewatch.samples (started_at, trace_id, span_id, chosen_by)
        SELECT started_at, trace_id, span_id, 'rate' FROM prunewatch.spans WHERE bytes_opened = ${bytes} LIMIT 1 RETURNING id)
      INSERT INTO prunewatch.verdicts (sample_id, verdict, basis, detail, tolerance, settings)
      SELECT id, 'match', 'paired', '', false, '{}' FROM sample`,
    );
  await matchOne(1e6);
  expect(await told()).toEqual([]);
  await matchOne(1e4);
  expect(await told()).toEqual(["resolved unverified_drop"]);
});
