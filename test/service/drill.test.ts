import { expect, onTestFinished, test } from "vitest";
import { judgeTrial } from "../../src/cli/drill/drill-engine.js";
import { startService } from "../../src/cli/service/service.js";
import { conceal } from "../../src/core/secret.js";
import { readStatus } from "../../src/store/status.js";
import { cli } from "../support/cli.js";
import { scratchFolders } from "../support/scratch.js";
import { quiet } from "../support/service.js";
import { newStoreLocation } from "../support/stores.js";
import { startWebhookSink } from "../support/webhook-sink.js";

const newFolder = scratchFolders();

test("a drill catches its faults, sends a marked alert whose link opens, and leaves no trace", async () => {
  const sink = await startWebhookSink();
  const alerts = { webhook: conceal(sink.url) };
  const config = { sources: new Map(), sampling: { rate: 1 }, alerts, host: "127.0.0.1", port: 0, tokens: [] };
  const { url, store, stop } = await startService(config, await newStoreLocation(newFolder()), quiet);
  onTestFinished(stop);
  const before = await readStatus(store);

  const { code, stdout } = await cli(["drill", "--url", url, "--json"]);
  const result = JSON.parse(stdout);
  expect([code, result]).toMatchObject([
    0,
    { ok: true, webhook: { ok: true }, metrics: { ok: true }, alertmanager: null },
  ]);
  expect(result.engines[0].trials.map((trial) => [trial.verdict, trial.pruned_rows, trial.reference_rows])).toEqual([
    ["match", 10, 10],
    ["mismatch", 0, 10],
    ["mismatch", 10, 20],
  ]);
  expect(await sink.until(1)).toEqual(["firing drill"]);
  const [{ text, metadata }] = sink.taken;
  expect([text, metadata.event_payload.drill]).toEqual([expect.stringMatching(/^\*\[DRILL\]/), true]);
  expect(await (await fetch(metadata.event_payload.runbook_url)).text()).toContain('<h2 id="drill">');

  expect(await readStatus(store)).toEqual(before);
  expect(await store.selectFrom("prunewatch.incidents").selectAll().execute()).toEqual([]);
  expect(await store.selectFrom("prunewatch.totals").selectAll().execute()).toEqual([]);
});

test("a reference that skips too, or has another answer than the true one, fails the drill", () => {
  const passes = (verdict, rows) => judgeTrial({ fault: "a lie", rows: 10 }, { verdict, reference: { rows } }).passed;
  expect([passes("mismatch", 10), passes("match", 0), passes("mismatch", 5), passes("inconclusive", 10)]).toEqual([
    true,
    false,
    false,
    false,
  ]);
});
