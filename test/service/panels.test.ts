import { afterAll, expect, test } from "vitest";
import { choicesSql } from "../../src/dashboards/panels/choices.js";
import { DASHBOARDS } from "../../src/dashboards/panels/dashboards.js";
import { columnsOf } from "../../src/dashboards/panels/panel.js";
import { QUERY_SHAPE_PANELS } from "../../src/dashboards/panels/query-shape.js";
import { readPanel, readRows } from "../../src/dashboards/read-panel.js";
import { raiseIncident } from "../../src/store/incidents/raise.js";
import { LOOKUP, MARKUP, REPORT, recordHistory } from "../support/history.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const service = await startCollector(scratchFolders()(), { sources: [sourceOf()], rate: 0 });
afterAll(service.stop);
await recordHistory(service);

const PANELS = [...new Set([...DASHBOARDS.flatMap(({ panels }) => panels), ...QUERY_SHAPE_PANELS])];
const selection = ({ hours = 3, baseline = undefined, ...filters } = {}) => {
  const to = new Date(Date.now() + 1000);
  return { from: new Date(+to - hours * 3_600_000), to, bucketSeconds: 1, filters, baseline };
};
const read = (name, chosen?) =>
  readPanel(
    service.store,
    PANELS.find(({ id }) => id === name),
    selection(chosen),
  );

test("the backlog empties into verdicts, each with its reason", async () => {
  expect(await read("backlog")).toMatchObject([
    { source: "lake", reruns: 8 },
    { source: "(none)", reruns: 2 },
  ]);
  await service.reconcile();
  expect(await read("backlog")).toEqual([]);
  expect(await read("inconclusive")).toMatchObject([
    { reason: "not_replayable", reruns: 8 },
    { reason: "no_source", reruns: 2 },
  ]);
  expect((await read("verdicts")).reduce((sum, { value }) => sum + value, 0)).toBe(10);
});

test("each panel has its own id, and gives the columns that it declares", async () => {
  expect(new Set(PANELS.map(({ id }) => id)).size).toBe(PANELS.length);
  for (const panel of PANELS) {
    const names = columnsOf(panel).flatMap(({ name, link }) => [name, link?.key ?? name]);
    await expect(
      readRows(
        service.store,
        (scope) => `SELECT ${names.map((name) => `panel."${name}"`)} FROM (${panel.sql(scope)}) AS panel`,
        selection(),
      ),
      panel.id,
    ).resolves.toBeDefined();
  }
});

test("coverage counts every query once, and says why the unchecked ones are", async () => {
  expect(await read("summary")).toEqual([
    { incidents: 0, mismatches: 0, queries: 141, verified: 121 / 141, backlog: 0 },
  ]);
  expect((await read("coverage")).map(({ value }) => value)).toEqual([0, 121, 5, 15]);
  expect(await read("unchecked")).toMatchObject([
    { reason: "no_source", queries: 8 },
    { reason: "no_snapshot", queries: 7 },
  ]);
  expect(await read("summary", { table_name: MARKUP })).toMatchObject([{ queries: 1, verified: 0 }]);
  expect(await read("summary", { source: "' OR true --" })).toMatchObject([{ queries: 0, verified: null }]);
  expect(await read("summary", { hours: 1 })).toMatchObject([{ queries: 16 }]);
});

test("versions are compared at one mix of shapes, on one cache policy, and never against a faulty one", async () => {
  const rows = await read("comparison", { table_name: "orders" });
  expect(rows).toMatchObject([
    { layout_version: "v4", baseline: "v2", change: 0, verification: "unverified" },
    { layout_version: "v3", baseline: "v2", change: -0.95, verification: "exposed" },
    { layout_version: "v2", baseline: "v1", shapes: 2, runs: 100, baseline_runs: 20, verification: "verified" },
  ]);
  // The plain means fall from 5,000 to 1,900, and nearly all of that is the shift towards lookups.
  expect(rows[2].change).toBeCloseTo((100 * 2000 + 20 * 1000) / (100 * 1000 + 20 * 9000) - 1);
  expect(await read("comparison", { baseline: "v4" })).toMatchObject([
    { layout_version: "v3", baseline: "v4" },
    { layout_version: "v2", change: 0, shapes: 1 },
    { layout_version: "v1", change: -0.5 },
  ]);
  expect(await read("regressions")).toMatchObject([{ query: LOOKUP, layout_version: "v2", change: 1 }]);
});

test("percentiles come with their sample size, and an engine without groups has bytes alone", async () => {
  expect(await read("percentiles", { table_name: "orders" })).toContainEqual(
    expect.objectContaining({ layout_version: "v1", runs: 20, bytes_p50: 1000, bytes_p95: 9000, groups_p95: 9 }),
  );
  const events = { table_name: "events" };
  expect(await read("percentiles", events)).toMatchObject([
    { layout_version: "indexed", runs: 4, bytes_p50: 20, bytes_p99: 40, groups_p50: null },
    { layout_version: "heap", runs: 4, bytes_p50: 200, bytes_p99: 400, groups_p50: null },
  ]);
  expect(await read("comparison", events)).toMatchObject([{ change: -0.9, verification: "unverified" }]);
  expect(await read("bytes-by-version", events)).toEqual([
    { label: "events / heap", value: 250, state: "unverified" },
    { label: "events / indexed", value: 25, state: "unverified" },
  ]);
  expect(new Set((await read("bytes-over-time", events)).map(({ series }) => series)).size).toBe(2);
});

test("waste is what was read and then dropped", async () => {
  expect((await read("waste")).slice(0, 3)).toMatchObject([
    { query: LOOKUP, layout_version: "v2", wasted: 179_100, bytes: 180_000, kept: 0.005, groups: 0.2 },
    { query: REPORT, layout_version: "v1", wasted: 81_000 },
    { layout_version: "v4", wasted: null, bytes: 10_000 },
  ]);
});

test("a choice narrows the choices after it", async () => {
  const choices = async (column, chosen) =>
    (await readRows(service.store, (scope) => choicesSql(column, scope), selection(chosen))).map(({ value }) => value);
  expect(await choices("source", { source: "lake" })).toEqual(["(none)", "lake"]);
  expect(await choices("table_name", { source: "(none)" })).toEqual(["events"]);
  expect(await choices("layout_version", { table_name: "events" })).toEqual(["heap", "indexed"]);
});

test("overlapping versions keep their order, a fix is no regression, and a reader's fault withholds trust", async () => {
  const run = (layout, minutesAgo, bytes, snapshot) =>
    jsonSpan(
      {
        ...{ "db.query.text": "select 1", "db.collection.name": "canary", "prunewatch.layout.version": layout },
        ...{ "prunewatch.bytes.opened": bytes, "prunewatch.snapshot": snapshot },
      },
      { at: Date.now() - minutesAgo * 60_000 },
    );
  await sendSpans(service.url, [
    run("old", 90, 10, "flawed"),
    run("new", 30, 100, "sound"),
    run("old", 20, 10, "flawed"),
  ]);
  const chosen = { table_name: "canary", hours: 1 };
  expect(await read("comparison", chosen)).toMatchObject([
    { layout_version: "new", verification: "verified", baseline: "old", baseline_verification: "exposed" },
  ]);
  expect(await read("regressions", chosen)).toEqual([]);
  await raiseIncident(service.store, {
    source: sourceOf(),
    subject: "canary",
    cause: "reader",
    severity: "page",
    files: [],
  });
  expect(await read("comparison", chosen)).toMatchObject([{ verification: "partly verified" }]);
});
