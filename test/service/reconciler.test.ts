import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { Reconciler } from "../../src/reconciler/reconciler.js";
import { claimSamples } from "../../src/store/queue.js";
import { readStatus } from "../../src/store/status.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { times, writeNumbers } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { byName, quiet, startCollector, untilQueueIsEmpty } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const file = writeNumbers(join(scratch(), "t.parquet"));
const sources = [sourceOf({ tables: { t: file } })];
const { url, store, stop, reconcile } = await startCollector(scratch(), { sources });

afterAll(stop);
beforeEach(() => sql`TRUNCATE prunewatch.samples, prunewatch.totals CASCADE`.execute(store));

const send = (count) =>
  sendSpans(
    url,
    times(count, (id) => jsonSpan({ "db.query.text": `FROM t WHERE id = ${id}` })),
  );

test("reconcilers that share a store decide each sample once", async () => {
  await send(12);
  const reconcilers = times(2, () => new Reconciler(store, byName(sources), quiet));
  await untilQueueIsEmpty(store);
  await Promise.all(reconcilers.map((reconciler) => reconciler.stop()));
  expect((await readStatus(store)).verdicts).toEqual({ match: 12, mismatch: 0, inconclusive: 0 });
});

test("a sample whose holder died is taken up, but not for ever, and takes none of its batch with it", async () => {
  await send(5);
  const claim = { source: "lake", limit: 5, leaseSeconds: 0, retriesAlone: true };
  for (const _death of times(3, String)) await claimSamples(store, claim);
  await reconcile();
  expect(await readStatus(store)).toMatchObject({ verdicts: { match: 4 }, reasons: { engine_error: 1 } });
});

test("a file that is being written is tried again", async () => {
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.subarray(0, 100));
  await send(1);
  const done = reconcile();
  const isWaiting = sql`SELECT FROM prunewatch.queue WHERE attempts > 0 AND available_at < now() + interval '5 s'`;
  await vi.waitUntil(async () => (await isWaiting.execute(store)).rows.length > 0, { timeout: 20_000 });
  writeFileSync(file, bytes);
  await done;
  expect((await readStatus(store)).verdicts).toEqual({ match: 1, mismatch: 0, inconclusive: 0 });
});

test("a source that the reconciler does not have is named", async () => {
  await send(1);
  const reconciler = new Reconciler(store, new Map(), quiet);
  await untilQueueIsEmpty(store).finally(() => reconciler.stop());
  expect((await readStatus(store)).reasons).toEqual({ no_source: 1 });
});
