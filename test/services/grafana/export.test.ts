import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { DASHBOARDS } from "../../../src/dashboards/panels/dashboards.js";
import { cli } from "../../support/cli.js";
import { scratchFolders } from "../../support/scratch.js";

const newFolder = scratchFolders();
const cwd = newFolder();
writeFileSync(
  join(cwd, "prunewatch.yaml"),
  `alerts:
  webhook: https://hooks.example.test/s3cr3t
  external_url: https://prunewatch.example.test/
  bytes_drop: 0.55
  disabled: [silent_collector]`,
);
const { out, files } = JSON.parse((await cli(["dashboards", "export", "--out", "grafana", "--json"], { cwd })).stdout);
const read = (name) => readFileSync(join(out, name), "utf8");
const dashboards = DASHBOARDS.map(({ id }) => JSON.parse(read(`dashboards/${id}.json`)));
const alerting = parse(read("provisioning/alerting/prunewatch.yaml"));

const PANEL_TYPES = { stat: "Stat", table: "Table", timeseries: "TimeSeries", bargauge: "BarGauge" };

/** Grafana publishes its schema on npm as types, so the compiler validates: it refuses unknown keys in a literal too. */
function schemaErrors(dashboards, rules) {
  const folder = newFolder();
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  const config = (type) =>
    `import("@grafana/schema/dist/esm/raw/composable/${type}/panelcfg/x/${PANEL_TYPES[type]}PanelCfg_types.gen")`;
  const values = [
    // A query's fields are its data source's own, and have no schema. sql.test.ts runs the queries instead.
    ...dashboards.map(({ annotations, ...rest }) => [
      { ...rest, annotations: { list: annotations.list.map(({ target, ...mark }) => mark) } },
      "Dashboard",
    ]),
    ...dashboards
      .flatMap(({ panels }) => panels)
      .flatMap(({ type, options = {}, fieldConfig: { defaults } }) => [
        [options, `Partial<${config(type)}.Options>`],
        ...(defaults.custom ? [[defaults.custom, `Partial<${config(type)}.FieldConfig>`]] : []),
      ]),
    ...rules.map((rule) => [{ ...rule, data: rule.data.map(({ model, ...query }) => query) }, "ProvisionedRule"]),
  ];
  const program = `
    import type { Dashboard } from "@grafana/schema";
    import type { Rule } from "@grafana/grafana-foundation-sdk/alerting";
    type ProvisionedRule = Omit<Rule, "folderUID" | "orgID" | "ruleGroup">;
    type Json<T> = T extends string ? \`\${T}\` : T extends object ? { [Key in keyof T]: Json<T[Key]> } : T;
    ${values.map(([value, type]) => `(${JSON.stringify(value, null, 1)}) satisfies Json<${type}>;`).join("\n")}`;
  writeFileSync(join(folder, "exported.ts"), program);
  const options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "exported.ts"];
  const { status, stdout, stderr } = spawnSync(resolve("node_modules/.bin/tsc"), options, { cwd: folder });
  return status === 0 ? "" : `${status} ${stdout}${stderr}`;
}

test("dashboards, panel options and alert rules fit Grafana's schema, which can tell when they do not", () => {
  expect(schemaErrors(dashboards, alerting.groups[0].rules)).toBe("");
  const spoilt = JSON.parse(
    JSON.stringify(dashboards).replace('"gridPos"', '"gridPose"').replace('"horizontal"', '"sideways"'),
  );
  expect(schemaErrors(spoilt, [])).toMatch(/gridPose.*sideways/s);
});

test("every panel is there, and has a place of its own on the grid", () => {
  for (const [index, { uid, panels }] of dashboards.entries()) {
    expect(uid.length).toBeLessThanOrEqual(40);
    expect(panels.map(({ title }) => title)).toEqual(DASHBOARDS[index].panels.map(({ title }) => title));
    const cells = panels.flatMap(({ gridPos: { x, y, w, h } }) =>
      Array.from({ length: w * h }, (_, cell) => [x + (cell % w), y + Math.floor(cell / w)]),
    );
    expect([new Set(cells.map(String)).size, cells.every(([x]) => x < 24)]).toEqual([cells.length, true]);
  }
});

test("the configuration's thresholds and address reach both kinds of rules, and its secret reaches no file", () => {
  execFileSync("promtool", ["check", "rules", join(out, "prometheus-rules.yml")]);
  for (const text of [read("prometheus-rules.yml"), JSON.stringify(alerting.groups)]) {
    expect(text).toContain(">= 0.55");
    expect(text).toContain("https://prunewatch.example.test/runbook#mismatch");
    expect(text).not.toContain("silence_seconds");
  }
  expect(alerting.deleteRules).toEqual([{ orgId: 1, uid: "prunewatch-silent_collector" }]);
  expect(files.map(read).join()).not.toContain("s3cr3t");
});

test("the compose file gives Grafana what the export needs, on loopback and with no password of its own", () => {
  const { postgres, grafana } = parse(readFileSync("examples/compose.yaml", "utf8")).services;
  const variables = read("provisioning/datasources/prunewatch.yaml").match(/(?<=\$)\w+/g);
  expect(Object.keys(grafana.environment)).toEqual(expect.arrayContaining(variables));
  const [{ options }] = parse(read("provisioning/dashboards/prunewatch.yaml")).providers;
  expect(grafana.volumes).toContain(`./grafana/dashboards:${options.path}:ro`);
  for (const port of [...postgres.ports, ...grafana.ports]) expect(port).toMatch(/^127\.0\.0\.1:/);
  const passwords = Object.entries({ ...postgres.environment, ...grafana.environment }).filter(([name]) =>
    name.endsWith("PASSWORD"),
  );
  expect(passwords.map(([, value]) => /^\$\{\w+:\?[^}]+\}$/.test(value))).toEqual([true, true, true]);
});

test("an --out that is a file is refused in one line", async () => {
  const { code, stderr } = await cli(["dashboards", "export", "--out", "prunewatch.yaml"], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^prunewatch: Cannot write .*Give --out a folder.*\n$/)]);
});
