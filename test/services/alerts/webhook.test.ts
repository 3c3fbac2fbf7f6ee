import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { announceIncidents } from "../../../src/reconciler/alerts/announce.js";
import { alertRules } from "../../../src/reconciler/alerts/rules.js";
import { muteIncident } from "../../../src/store/incidents/mute.js";
import { serve } from "../../support/cli.js";
import { freePort } from "../../support/ports.js";
import { scratchFolders } from "../../support/scratch.js";
import { SECRET_PATH, startWebhookSink } from "../../support/webhook-sink.js";
import { openIncident, run, start, startAlerter } from "./support.js";

const newFolder = scratchFolders();
const newStore = async () => (await start({ only: "collector" })).store;
const change = (store, id, set, event) =>
  run(
    store,
    `UPDATE prunewatch.incidents SET ${set} WHERE id = ${id};
    INSERT INTO prunewatch.incident_events (incident_id, kind) VALUES (${id}, '${event}')`,
  );
const resolve = (store, id) => change(store, id, "resolved_at = now(), resolution = 'It was rewritten.'", "resolved");

test("an incident is told of once for each severity, not while it is muted, and again when its silence ends", async () => {
  const store = await newStore();
  const announced = async () => {
    await Promise.all([1, 2, 3].map(() => announceIncidents(store, alertRules())));
    const rows = await run(store, "DELETE FROM prunewatch.outbox RETURNING notice");
    return rows.map(({ notice }) => `${notice.status} ${notice.alert}`);
  };
  const id = await openIncident(store, "orders", "warning");
  expect(await announced()).toEqual(["firing false_metadata"]);
  await change(store, id, "severity = 'page'", "escalated");
  expect(await announced()).toEqual(["firing mismatch"]);
  await run(store, "UPDATE prunewatch.incidents SET last_seen_at = now(), revision = revision + 1");
  expect(await announced()).toEqual([]);
  await muteIncident(store, id, { kind: "silenced", seconds: 3600, note: "fixing" });
  expect(await announced()).toEqual([]);
  await run(store, "UPDATE prunewatch.incidents SET silenced_until = now()");
  expect(await announced()).toEqual(["firing mismatch"]);
  await muteIncident(store, id, { kind: "acknowledged", note: "seen" });
  expect(await announced()).toEqual([]);
  await resolve(store, id);
  expect(await announced()).toEqual(["resolved mismatch"]);

  await resolve(store, await openIncident(store, "came and went unseen"));
  expect(await announced()).toEqual(["firing mismatch", "resolved mismatch"]);
  const muted = await openIncident(store, "muted at once");
  await muteIncident(store, muted, { kind: "acknowledged", note: "seen" });
  await resolve(store, muted);
  expect(await announced()).toEqual([]);
});

test("three reconcilers deliver each notice once, and in order", async () => {
  const [store, sink] = await Promise.all([newStore(), startWebhookSink()]);
  for (let n = 0; n < 20; n++) await resolve(store, await openIncident(store, `table ${n}`));
  const alerters = [1, 2, 3].map(() => startAlerter(store, sink.url));
  await sink.until(40);
  await Promise.all(alerters.map((alerter) => alerter.stop()));
  const notices = sink.requests.map(({ body }) => body.metadata.event_payload);
  for (let id = 1; id <= 20; id++) {
    expect(notices.filter(({ incident }) => incident === id).map(({ status }) => status)).toEqual([
      "firing",
      "resolved",
    ]);
  }
});

test("Retry-After holds back every notice", async () => {
  const store = await newStore();
  const sink = await startWebhookSink(() => (sink.requests.length === 1 ? [429, { "Retry-After": "2" }] : [200]));
  await openIncident(store, "orders");
  await openIncident(store, "refunds");
  startAlerter(store, sink.url);
  await sink.until(2);
  expect(sink.requests[1].at - sink.requests[0].at).toBeGreaterThanOrEqual(2000);
});

test("a notice that is refused or redirected backs off, and does not hold up another", async () => {
  const store = await newStore();
  const refusals = [[400], [302, { Location: "/elsewhere" }]];
  const sink = await startWebhookSink(({ text }) => (text.includes("orders") && refusals.shift()) || [200]);
  await openIncident(store, "orders");
  await openIncident(store, "refunds");
  startAlerter(store, sink.url);
  await sink.until(2);
  expect(sink.requests.map(({ body, path }) => [body.metadata.event_payload.incident, path])).toEqual(
    [1, 2, 1, 1].map((id) => [id, SECRET_PATH]),
  );
  expect(sink.requests[3].at - sink.requests[2].at).toBeGreaterThanOrEqual(2000);
});

test("a notice outlives an unreachable receiver and a kill in mid-request, and the URL stays a secret", async () => {
  const { store, location } = await start({ only: "collector" });
  const sink = await startWebhookSink(() => undefined);
  const serveTo = async (webhook) => {
    const file = join(newFolder(), "prunewatch.yaml");
    writeFileSync(file, `alerts: { webhook: "${webhook.replace("//", "//bot:p%40ss-s3cr3t@")}" }`);
    const service = await serve(location, "--config", file);
    onTestFinished(() => service.stop());
    return service;
  };
  await openIncident(store, "orders");
  const unreachable = await serveTo(`http://127.0.0.1:${await freePort()}${SECRET_PATH}`);
  await vi.waitUntil(() => unreachable.log.join().includes("ECONNREFUSED"), { timeout: 20_000 });
  await unreachable.stop();
  const failed = await run(store, "SELECT * FROM prunewatch.outbox");

  const killed = await serveTo(sink.url);
  await vi.waitUntil(() => sink.requests.length > 0, { timeout: 20_000 });
  await killed.stop("SIGKILL");
  await run(store, "UPDATE prunewatch.outbox SET available_at = now()"); // As when the lease has run out.
  sink.answer = () => [200];
  const last = await serveTo(sink.url);

  expect(await sink.until(1)).toEqual(["firing mismatch"]);
  expect(sink.requests[1].headers.authorization).toBe(`Basic ${btoa("bot:p@ss-s3cr3t")}`);
  expect(sink.taken[0].text).toContain(`<${last.url}/incidents/1|Incident 1>`);
  expect(JSON.stringify([failed, unreachable.log, killed.log, last.log])).not.toContain("s3cr3t");
});
