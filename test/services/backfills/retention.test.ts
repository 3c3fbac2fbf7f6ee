import { expect, test } from "vitest";
import { raiseMinimum, writeNumbers } from "../../support/parquet.js";
import { untilQueueIsEmpty } from "../../support/service.js";
import { expireEverySpan } from "../../support/sums.js";
import { startLake, until } from "./support.js";

const { newTable, store } = await startLake(1);

const count = async (table) => (await store.selectFrom(table).selectAll().execute()).length;

/** The service's own reconciler may hold the sums at any one try. */
const expire = (samples) =>
  until(async () => {
    await expireEverySpan(store, -2);
    expect([await count("prunewatch.spans"), await count("prunewatch.samples")]).toEqual([0, samples]);
  });

test("a backfill keeps its queries until its fix is verified, and its report after they have expired", async () => {
  const table = newTable();
  writeNumbers(table.path("a.parquet"));
  await table.record(`SELECT id FROM ${table.name} WHERE v = 1000`);
  await untilQueueIsEmpty(store);
  await table.begin();
  await table.record("SELECT 1 AS came_later");
  await expire(1);

  writeNumbers(table.path("a.parquet"), raiseMinimum);
  expect(await table.end()).toMatchObject({ state: "failed", queries: [{ verdict: "mismatch" }] });
  await expire(1);

  writeNumbers(table.path("a.parquet"));
  await until(async () => expect((await table.report()).fault.fix).toMatchObject({ queries: [{ verdict: "match" }] }));
  const { queries, fault, ledger } = await table.report();
  await expire(0);
  expect(await table.report()).toMatchObject({ queries, fault, ledger: { ...ledger, problem: null } });
});
