import pg from "pg";
import { afterAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { exportFiles } from "../../../src/dashboards/grafana/export-files.js";
import { DASHBOARDS } from "../../../src/dashboards/panels/dashboards.js";
import { columnsOf, isNumeric } from "../../../src/dashboards/panels/panel.js";
import { readPanel } from "../../../src/dashboards/read-panel.js";
import { measureTrends } from "../../../src/reconciler/alerts/measure-trends.js";
import { shedSamples } from "../../../src/store/shed.js";
import { recordHistory } from "../../support/history.js";
import { startCollector } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";
import { addSpans, enqueueAll, hadTraffic, openIncident, run } from "../alerts/support.js";
import { expand } from "./as-grafana.js";

const AWKWARD = `it's "$__timeFrom()", {a\\b}`;

const files = exportFiles({}, "http://prunewatch.test");
const service = await startCollector(undefined, { sources: [sourceOf()], rate: 0 });
const { store } = service;
await recordHistory(service);
await service.reconcile();
await addSpans(store, 3, [30, 20], { table_name: `$name$${AWKWARD}$name$` });
await openIncident(store, "orders");
await openIncident(store, "refunds", "warning");
await openIncident(store, "mended");
await run(
  store,
  `UPDATE prunewatch.incidents SET resolved_at = now(), resolution = 'Rewritten.' WHERE table_name = 'mended';
  INSERT INTO prunewatch.layout_labels (source, table_name, layout_version, given_by) VALUES ('lake', 'orders', 'v5', 'cli')`,
);
await run(store, files.get("role.sql"));

const [{ port, database }] = await run(store, "SELECT inet_server_port() AS port, current_database() AS database");
const [{ user }] = parse(files.get("provisioning/datasources/prunewatch.yaml")).datasources;
const reader = new pg.Client({ host: "127.0.0.1", port, database, user });
await reader.connect();
afterAll(() => Promise.all([reader.end(), service.stop()]));

const range = { from: new Date(Date.now() - 3 * 3_600_000), to: new Date(Date.now() + 60_000), bucketSeconds: 60 };
const exported = (id) => JSON.parse(files.get(`dashboards/${id}.json`));
const ask = async (dashboard, sql, chosen = {}) =>
  (await reader.query(expand(sql, dashboard.templating.list, chosen, range))).rows;
function panel(id, title, chosen?) {
  const dashboard = exported(id);
  return ask(dashboard, dashboard.panels.find((panel) => panel.title === title).targets[0].rawSql, chosen);
}
function choices(id, name, chosen?) {
  const dashboard = exported(id);
  return ask(dashboard, dashboard.templating.list.find((variable) => variable.name === name).query, chosen);
}

/** A row of the console's panel, as Grafana's should have it. */
function likeGrafana(definition, row) {
  const { kind } = definition.display;
  if (kind === "timeline") return { time: row.time, metric: row.series, value: row.value };
  if (kind === "bars") return { label: expect.stringContaining(row.label), value: row.value };
  const cell = (value, unit) => {
    if (value === null || unit === "time") return value;
    // An age has moved on between the two readings.
    return isNumeric(unit) ? expect.closeTo(value, unit === "seconds" ? -2 : 6) : String(value);
  };
  return Object.fromEntries(columnsOf(definition).map(({ name, unit }) => [name, cell(row[name], unit)]));
}

describe.each(DASHBOARDS)("$title", ({ id, panels, compares }) => {
  const filtered = { source: "lake", table_name: "orders", ...(compares && { baseline: "v1" }) };

  test.each(panels)("$title gives the role what it gives the console", async (definition) => {
    for (const chosen of [{}, filtered]) {
      const { baseline, ...filters } = chosen;
      const rows = await readPanel(store, definition, { ...range, filters, baseline });
      expect(await panel(id, definition.title, chosen)).toMatchObject(rows.map((row) => likeGrafana(definition, row)));
    }
  });

  test("its variables and its marks have values", async () => {
    const dashboard = exported(id);
    const expected = { source: "lake", table_name: "orders", baseline: "v1" };
    for (const { name } of dashboard.templating.list) {
      expect(await choices(id, name, filtered)).toContainEqual({ __text: expected[name], __value: expected[name] });
    }
    const marks = await ask(dashboard, dashboard.annotations.list[0].target.rawSql);
    expect(marks).toContainEqual({ time: expect.any(Date), text: "orders labelled v5" });
  });
});

test("the figures are those that were recorded", async () => {
  expect(await panel("correctness", "At a glance")).toEqual([
    { incidents: 2, mismatches: 0, queries: 144, verified: 121 / 144, backlog: 0 },
  ]);
  expect(await panel("correctness", "Coverage", { table_name: ["orders", "events"] })).toMatchObject([
    { label: "rerun", value: 0, color: "green" },
    { label: "metadata_sound", value: 121 },
    { label: "exposed", value: 5, color: "orange" },
    { label: "unchecked", value: 14 },
  ]);
  expect(await panel("layouts", "Layout comparison", { table_name: "events" })).toMatchObject([
    { layout_version: "indexed", baseline: "heap", change: -0.9, verification: "unverified" },
  ]);
});

test("a name with quotes and a macro in it can be chosen, and stays text", async () => {
  const { __value } = (await choices("correctness", "table_name")).find(({ __text }) => __text === AWKWARD);
  expect(await panel("correctness", "At a glance", { table_name: __value })).toMatchObject([{ queries: 3 }]);
});

test("the role can read every view, one added later too, and nothing else", async () => {
  await run(store, `${files.get("role.sql")} CREATE VIEW prunewatch_views.later AS SELECT 1`);
  const relations = await run(
    store,
    `SELECT table_schema AS schema, table_name AS name FROM information_schema.tables WHERE table_schema LIKE 'prunewatch%'`,
  );
  expect(new Set(relations.map(({ schema }) => schema)).size).toBe(3);
  const outcome = (sql) =>
    reader.query(sql).then(
      () => "allowed",
      ({ code }) => (code === "42501" ? "denied" : code),
    );
  for (const { schema, name } of relations) {
    expect(await outcome(`SELECT * FROM ${schema}.${name}`), name).toBe(
      schema === "prunewatch_views" ? "allowed" : "denied",
    );
  }
  expect(await outcome("DELETE FROM prunewatch_views.queries")).toBe("denied");
  expect(await outcome("CREATE TABLE prunewatch_views.mine ()")).toBe("denied");
});

test("each alert rule gives a series where its condition holds, and none before", async () => {
  const [{ rules }] = parse(files.get("provisioning/alerting/prunewatch.yaml")).groups;
  const firing = async () => {
    const found = {};
    for (const { uid, data } of rules) {
      for (const { time, source, table, value } of (await reader.query(expand(data[0].model.rawSql, [], {}, range)))
        .rows) {
        expect(time).toBeInstanceOf(Date);
        found[`${uid.replace("prunewatch-", "")} ${source} ${table}`.trim()] = value;
      }
    }
    return found;
  };
  const incidents = { "mismatch lake orders": 1, "false_metadata lake refunds": 1 };
  expect(await firing()).toEqual(incidents);

  await addSpans(store, 60, [600, 60], { table_name: "'trips'", bytes_opened: 1000, snapshot: "'sound'" });
  await addSpans(store, 60, [30, 6], { table_name: "'trips'", bytes_opened: 100 });
  await measureTrends(store);
  await enqueueAll(store, 60);
  const shed = await shedSamples(store, "lake", 100);
  await hadTraffic(store, [180, 20]);
  await run(
    store,
    `INSERT INTO prunewatch.drills (caught, engines) VALUES (true, '[]');
    INSERT INTO prunewatch.outbox (key, notice, created_at) VALUES ('', '{}', now() - interval '1 hour');
    UPDATE prunewatch.turns SET taken_at = now() - interval '2 hours'`,
  );
  const about = (seconds) => expect.closeTo(seconds, -2);
  const all = await firing();
  expect(Object.keys(all)).toHaveLength(rules.length);
  expect(all).toEqual({
    ...incidents,
    "silent_collector lake": about(1200),
    "growing_backlog lake": about(3600),
    "shed_samples lake": shed,
    "falling_coverage lake trips": 1,
    "unverified_drop lake trips": 0.9,
    drill: 1,
    webhook_failing: about(3600),
    no_reconciler: about(7200),
  });
});
