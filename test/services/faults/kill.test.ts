import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../../src/store/open.js";
import { serve } from "../../support/cli.js";
import { writeNumbers } from "../../support/parquet.js";
import { scratchFolders } from "../../support/scratch.js";
import { newStoreLocation } from "../../support/stores.js";
import { expectStoredOnce, startLoad } from "./load.js";

const KILLS = 20;
const scratch = scratchFolders();

test(`kill -9 under load, ${KILLS} times, loses and doubles no span, and leaves one verdict for each sample`, async () => {
  const folder = scratch();
  const config = join(folder, "prunewatch.yaml");
  writeNumbers(join(folder, "orders", "part-0.parquet"));
  const lake = { engine: "duckdb", tables: { orders: "./orders" }, budget: { share: 1 } };
  writeFileSync(config, JSON.stringify({ sources: { lake }, sampling: { rate: 0.005 } }));
  const location = await newStoreLocation(scratch());
  // The embedded store takes one process, which is both.
  const parts = location.url ? ["collector", "reconciler", "collector", "reconciler"] : [undefined];
  const start = (part) => serve(location, "--config", config, ...(part ? ["--only", part] : []));
  const running = await Promise.all(parts.map(start));
  onTestFinished(() => Promise.all(running.map(({ stop }) => stop("SIGKILL"))));

  let requests = 0;
  const load = startLoad(
    () => running[(2 * requests++) % running.length].url,
    (index) => ({ "db.system.name": "duckdb", "db.query.text": `SELECT max(v) FROM orders WHERE id > ${index}` }),
  );
  for (let kill = 0; kill < KILLS; kill++) {
    const victim = kill % running.length;
    const { length } = load.acknowledged;
    await vi.waitUntil(() => load.acknowledged.length > length, { timeout: 30_000 });
    await sleep((kill * 137) % 700);
    await running[victim].stop("SIGKILL");
    running[victim] = await start(parts[victim]);
  }
  await load.stop();
  const status = async () => (await fetch(`${running[0].url}/api/status`)).json();
  await vi.waitUntil(async () => (await status()).queued === 0, { timeout: 120_000, interval: 500 });
  const { spans, verdicts } = await status();
  await Promise.all(running.map(({ stop }) => stop()));

  const store = await openStore(location);
  onTestFinished(() => store.destroy());
  expect(load.refusals).toContain("none");
  await expectStoredOnce(store, load.acknowledged);
  expect(spans).toBe(load.acknowledged.length);
  const { rows } = await sql`
    SELECT count(*) AS samples, count(DISTINCT span_id) AS sampled, count(verdict) AS decided
    FROM prunewatch.samples LEFT JOIN prunewatch.verdicts ON sample_id = id`.execute(store);
  const decided = verdicts.match + verdicts.inconclusive;
  expect(rows).toEqual([{ samples: decided, sampled: decided, decided }]);
  expect(verdicts.match).toBeGreaterThan(0);
}, 300_000);
