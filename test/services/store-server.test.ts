import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import pg from "pg";
import { expect, inject, onTestFinished, test } from "vitest";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { findPrograms } from "../support/postgres-server.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";
import { DAY, expire, rollUp } from "../support/sums.js";

const scratch = scratchFolders();

/** Its owner is no superuser, and its time zone is neither UTC nor a whole number of hours from it. */
async function ordinaryDatabase() {
  const name = `owner_${randomUUID().replaceAll("-", "")}`;
  const client = new pg.Client(inject("postgresUrl"));
  await client.connect();
  await client.query(`CREATE ROLE ${name} LOGIN`);
  await client.query(`CREATE DATABASE ${name} OWNER ${name}`);
  await client.query(`ALTER DATABASE ${name} SET timezone = 'Pacific/Chatham'`).finally(() => client.end());
  return Object.assign(new URL(name, inject("postgresUrl")), { username: name }).href;
}

async function serve(url) {
  const service = await startCollector(scratch(), { sources: [sourceOf()], location: { url } });
  onTestFinished(service.stop);
  const spanOf = (daysAgo) =>
    jsonSpan({ "db.query.text": "select random()" }, { at: Date.now() - 1000 * DAY * daysAgo });
  return {
    status: async () => (await fetch(`${service.url}/api/status`)).json(),
    stored: async () => (await service.store.selectFrom("prunewatch.spans").select("span_id").execute()).length,
    async work(...daysAgo) {
      await sendSpans(service.url, daysAgo.map(spanOf));
      await service.reconcile();
      await rollUp(service.store);
      await expire(service.store, 5);
    },
  };
}

test("an ordinary role can run the store, dump it, and go on from a restored copy", async () => {
  const [original, copy] = [await ordinaryDatabase(), await ordinaryDatabase()];
  const before = await serve(original);
  await before.work(10, 4.99, 0);
  expect([await before.stored(), await before.status()]).toMatchObject([
    2,
    { spans: 3, verdicts: { inconclusive: 3 } },
  ]);

  const dump = execFileSync(join(findPrograms(), "pg_dump"), ["--format=custom", original]);
  execFileSync(join(findPrograms(), "pg_restore"), ["--no-owner", "--exit-on-error", "-d", copy], { input: dump });
  const after = await serve(copy);
  expect(await after.status()).toEqual(await before.status());
  await after.work(12, 2);
  expect([await after.stored(), await after.status()]).toMatchObject([3, { spans: 5, verdicts: { inconclusive: 5 } }]);
});
