import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { writeParquet } from "../../../src/cli/demo/parquet-file.js";
import { DEFAULT_URL } from "../../../src/core/attributes.js";
import { prometheusRules } from "../../../src/dashboards/metrics/prometheus-rules.js";
import { alertRules } from "../../../src/reconciler/alerts/rules.js";
import { cli } from "../../support/cli.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { freePort } from "../../support/ports.js";
import { scratchFolders } from "../../support/scratch.js";
import { byName } from "../../support/service.js";
import { startWebhookSink } from "../../support/webhook-sink.js";
import { LAKE, start } from "./support.js";

const newFolder = scratchFolders();

test("the shipped rules are the ones defined in the code, and pass their promtool tests", async () => {
  // `vitest -u` writes the file again.
  await expect(prometheusRules(alertRules(), DEFAULT_URL)).toMatchFileSnapshot(
    "../../../examples/prometheus/rules.yml",
  );
  const { status, stdout, stderr, error } = spawnSync("promtool", [
    "test",
    "rules",
    "examples/prometheus/rules.test.yml",
  ]);
  expect(status, `${error ?? ""}${stdout}${stderr}`).toBe(0);
});

test("every rule links to an entry that the service serves", async () => {
  const { url } = await start({ only: "dashboards" });
  const links = prometheusRules(alertRules(), url).match(/(?<=runbook_url: ).*/g);
  expect(links).toHaveLength(11);
  for (const link of links)
    expect(await (await fetch(link)).text()).toContain(`<h2 id="${new URL(link).hash.slice(1)}">`);
});

/** Gives the `host:port` of one of Debian's programs, once it is ready. */
async function launch(program, config, storageFlag, ...flags) {
  const folder = newFolder();
  const address = `127.0.0.1:${await freePort()}`;
  writeFileSync(join(folder, "config.yml"), stringify(config));
  const options = ["--config.file=config.yml", `--web.listen-address=${address}`, `${storageFlag}=data`, ...flags];
  const child = spawn(program, options, { cwd: folder, stdio: "ignore" });
  await once(child, "spawn");
  const exited = once(child, "exit");
  onTestFinished(async () => void (child.kill("SIGKILL") && (await exited)));
  await vi.waitFor(async () => expect((await fetch(`http://${address}/-/ready`)).ok).toBe(true), { timeout: 30_000 });
  return address;
}

test("a planted fault reaches the webhook, and a receiver behind Prometheus and Alertmanager, and so does its fix", async () => {
  const path = join(newFolder(), "orders.parquet");
  const write = (claim?) => writeParquet(path, [{ name: "n", type: "integer", values: [1, 2, 3, 4] }], 2, claim);
  write();
  const [slack, pager] = await Promise.all([startWebhookSink(), startWebhookSink()]);
  const sources = byName([{ ...LAKE, tables: { orders: { path } } }]);
  const service = await start({ sources, webhook: slack.url, sampling: { rate: 1, cooldownSeconds: 3600 } });
  const second = await start({ sources, location: service.location, only: "collector" });

  const route = { receiver: "pager", group_by: ["alertname"], group_wait: "0s", group_interval: "1s" };
  const receivers = [{ name: "pager", webhook_configs: [{ url: pager.url }] }];
  const alertmanager = await launch(
    "prometheus-alertmanager",
    { route, receivers },
    "--storage.path",
    "--cluster.listen-address=",
  );
  const rules = join(newFolder(), "rules.yml");
  writeFileSync(rules, prometheusRules(alertRules(), service.url));
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: [rules],
    alerting: { alertmanagers: [{ static_configs: [{ targets: [alertmanager] }] }] },
    scrape_configs: [
      { job_name: "prunewatch", static_configs: [{ targets: [service, second].map(({ url }) => new URL(url).host) }] },
    ],
  };
  await launch("prometheus", config, "--storage.tsdb.path", "--rules.alert.resend-delay=1s");
  const paged = (alertname, status) =>
    vi.waitUntil(() => pager.taken.find((body) => body.groupLabels.alertname === alertname && body.status === status), {
      timeout: 40_000,
    });

  const drill = await cli(["drill", "--url", service.url, "--alertmanager", `http://${alertmanager}`, "--wait", "40s"]);
  expect([drill.code, drill.stdout]).toEqual([
    0,
    expect.stringContaining("alertmanager: it is active, and routed to pager"),
  ]);
  expect((await paged("PrunewatchDrill", "firing")).commonLabels.severity).toBe("drill");
  expect(pager.taken).toHaveLength(1);

  write((truth) => ({ ...truth, min_value: truth.max_value }));
  const query = { "db.query.text": "SELECT n FROM orders WHERE n = 3", "db.collection.name": "orders" };
  await sendSpans(second.url, [jsonSpan(query)]);
  expect((await paged("PrunewatchMismatch", "firing")).alerts).toMatchObject([
    {
      labels: { severity: "page", source: "lake", table: "orders" },
      annotations: { runbook_url: `${service.url}/runbook#mismatch` },
    },
  ]);
  await sendSpans(
    service.url,
    Array.from({ length: 5 }, () => jsonSpan(query)),
  );

  write();
  await paged("PrunewatchMismatch", "resolved");
  await vi.waitUntil(() => slack.taken.at(-1).metadata.event_payload.status === "resolved", { timeout: 10_000 });
  // The audit may or may not have seen the file before the query did.
  const told = (await slack.until(3)).filter((notice) => notice !== "firing false_metadata");
  expect(told).toEqual(["firing drill", "firing mismatch", "resolved mismatch"]);
}, 150_000);
