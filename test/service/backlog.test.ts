import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { Reconciler } from "../../src/reconciler/reconciler.js";
import { readReplayability } from "../../src/store/replayability.js";
import { readStatus } from "../../src/store/status.js";
import { cli } from "../support/cli.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { times, writeNumbers } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { byName, quiet, startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const tables = { t: writeNumbers(join(scratch(), "t.parquet")) };
const sources = [sourceOf({ name: "lake", tables, budget: { backlog: 5 } }), sourceOf({ name: "other", tables })];
const tokens = ["send", "read", "operate"].map((role) => ({ name: `the ${role} team`, role, token: role.repeat(4) }));

async function start() {
  const { url, store, stop } = await startCollector(scratch(), { sources, tokens });
  const reconcilers = [];
  onTestFinished(() => Promise.all(reconcilers.map((reconciler) => reconciler.stop())).then(stop));
  const as = (role) => ({ authorization: `Bearer ${role.repeat(4)}` });
  const since = Date.now() - 1000;
  const spanOf = (source, id) =>
    jsonSpan({ "db.query.text": `FROM t WHERE id = ${id}`, "prunewatch.source": source }, { at: since + 10 * id });
  return {
    store,
    run: (role, ...args) => cli([...args, "--url", url], { env: { PRUNEWATCH_TOKEN: role.repeat(4) } }),
    post: (path, body) => fetch(url + path, { method: "POST", headers: as("operate"), body: JSON.stringify(body) }),
    send: (source, count) =>
      sendSpans(
        url,
        times(count, (id) => spanOf(source, id)),
        as("send"),
      ),
    metrics: async () => (await fetch(`${url}/metrics`, { headers: as("read") })).text(),
    startReconciler: () => reconcilers.push(new Reconciler(store, byName(sources), quiet)),
    until: (expected) => vi.waitFor(async () => expect(await readStatus(store)).toMatchObject(expected), 30_000),
  };
}

test("a pause holds one source's reruns, in a reconciler that starts later too", async () => {
  const { run, post, send, metrics, startReconciler, until } = await start();
  expect(await run("read", "pause")).toMatchObject({ code: 2, stderr: expect.stringContaining("operate role") });
  expect(await run("operate", "pause", "--source", "laek")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("lake, other"),
  });
  expect((await post("/api/reruns/pause", { sorce: "lake" })).status).toBe(400);
  expect(JSON.parse((await run("operate", "pause", "--source", "lake", "--json")).stdout)).toMatchObject({
    paused: [{ source: "lake", actor: "the operate team" }],
  });
  await send("lake", 2);
  await send("other", 3);
  startReconciler();
  await until({ queued: 2, verdicts: { match: 3 } });
  expect((await run("read", "status")).stdout).toContain("Reruns of lake are paused since");
  expect(await metrics()).toContain('reruns_paused{source="lake"} 1\nprunewatch_reruns_paused{source="other"} 0');
  expect((await run("operate", "resume", "--source", "lake")).stdout).toBe("No reruns are paused.\n");
  await until({ queued: 0, verdicts: { match: 5 }, paused: [] });
});

test("a full backlog sheds its oldest rate samples, even while all reruns are paused", async () => {
  const { store, post, send, metrics, startReconciler, until } = await start();
  await Promise.all(times(2, () => post("/api/reruns/pause", {})));
  expect((await post("/api/reruns/resume", { source: "lake" })).status).toBe(409);
  await Promise.all([send("lake", 30), send("other", 7), send("unknown", 2)]);
  startReconciler();
  await until({
    queued: 12,
    paused: [{ source: null }],
    reasons: { shed: 25, no_source: 2 },
    unchecked_reasons: { shed: 25 },
  });
  const { rows } = await sql`
    SELECT replay::json->>'sql' AS text FROM prunewatch_private.replays JOIN prunewatch.sampled_spans USING (sample_id)
    WHERE source = 'lake' ORDER BY sample_id`.execute(store);
  expect(rows.map(({ text }) => text)).toEqual([0, 26, 27, 28, 29].map((id) => `FROM t WHERE id = ${id}`));
  expect(await metrics()).toContain('inconclusive_total{source="lake",reason="shed"} 25');
  expect(await metrics()).toContain('backlog_samples{source="lake"} 5');
  expect((await readReplayability(store)).replayable).toBe(37);
  await post("/api/reruns/resume", {});
  await until({ queued: 0, verdicts: { match: 12 } });
});
