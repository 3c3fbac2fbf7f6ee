import { execFileSync } from "node:child_process";
import { expect, test, vi } from "vitest";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { addSpans, openIncident, run, scrape, start } from "./support.js";

const span = (attributes) => jsonSpan({ "db.query.text": "SELECT 1", "prunewatch.source": "lake", ...attributes });
const counters = (metrics) => Object.entries(metrics).filter(([name]) => name.includes("_total"));

test("counts agree with the status, in every process, and survive a restart and the deletion of spans", async () => {
  const first = await start({ sampling: { rate: 1, cooldownSeconds: 3600 } });
  const second = await start({
    location: first.location,
    only: "collector",
    sampling: { rate: 1, cooldownSeconds: 3600 },
  });
  const batches = Array.from({ length: 12 }, (_, batch) => [
    span({ "prunewatch.bytes.opened": 100, "db.query.text": `SELECT ${batch} AS c${batch % 3}` }),
    span({ "prunewatch.source": "unheard-of" }),
  ]);
  // Each batch goes to both collectors at once, so half of all spans are duplicates.
  const answers = await Promise.all(
    batches.flatMap((batch) => [first, second].map(({ url }) => sendSpans(url, batch))),
  );
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200]));
  await vi.waitUntil(async () => (await (await fetch(`${first.url}/api/status`)).json()).queued === 0, {
    timeout: 40_000,
  });

  const metrics = await scrape(first.url);
  expect(metrics).toMatchObject({
    'prunewatch_spans_total{source="lake"}': 12,
    'prunewatch_spans_total{source="(none)"}': 12,
    'prunewatch_bytes_opened_total{source="lake"}': 1200,
    'prunewatch_verdicts_total{source="lake",verdict="match"}': 12,
    'prunewatch_verdicts_total{source="lake",verdict="mismatch"}': 0,
    'prunewatch_inconclusive_total{source="(none)",reason="no_source"}': 12,
    'prunewatch_backlog_samples{source="lake"}': 0,
  });
  expect(counters(await scrape(second.url)).sort()).toEqual(counters(metrics).sort());

  await run(first.store, "DELETE FROM prunewatch.samples; DELETE FROM prunewatch.spans");
  await Promise.all([first.stop(), second.stop()]);
  const restarted = await start({ location: first.location });
  expect(counters(await scrape(restarted.url)).sort()).toEqual(counters(metrics).sort());
});

test("endless names make no endless series, and promtool accepts the page", async () => {
  const { url, store } = await start({ only: "collector" });
  const named = (n) => [
    span({ "prunewatch.source": `source-${n}` }),
    span({ "db.collection.name": `table-${n}`, "prunewatch.layout.version": `layout-${n}` }),
  ];
  await sendSpans(url, named(0));
  const series = Object.keys(await scrape(url)).sort();
  await sendSpans(url, Array.from({ length: 500 }, (_, n) => named(n)).flat());
  expect(Object.keys(await scrape(url)).sort()).toEqual(series);

  for (let n = 0; n < 80; n++) await openIncident(store, `a "quoted"\\ name\n${n}`);
  const paging = Object.entries(await scrape(url)).filter(([name]) => name.startsWith("prunewatch_paging_incidents"));
  expect(paging).toHaveLength(51);
  expect(paging).toContainEqual(['prunewatch_paging_incidents{source="lake",table="(other)"}', 30]);
  const page = await (await fetch(`${url}/metrics`)).text();
  expect(page.split("\n").filter((line) => line && !/^(# \w+ )?prunewatch_/.test(line))).toEqual([]);
  execFileSync("promtool", ["check", "metrics"], { input: page });
});

test("a scrape does not read the spans", async () => {
  const { url, store } = await start({ only: "collector" });
  await addSpans(store, 10, [5, 0]);
  await store.transaction().execute(async (transaction) => {
    await run(transaction, "LOCK prunewatch.spans, prunewatch.verdicts");
    expect(await scrape(url)).toMatchObject({ 'prunewatch_spans_total{source="lake"}': 10 });
  });
});

test("metrics and the runbook take a token, and a drill one that may operate", async () => {
  const { url } = await start({
    only: "collector",
    tokens: [{ name: "prometheus", role: "read", token: "r".repeat(16) }],
  });
  const headers = { Authorization: `Bearer ${"r".repeat(16)}` };
  for (const path of ["/metrics", "/runbook"]) {
    expect([(await fetch(url + path)).status, (await fetch(url + path, { headers })).status]).toEqual([401, 200]);
  }
  expect((await fetch(`${url}/api/drills`, { method: "POST", headers })).status).toBe(403);
});
