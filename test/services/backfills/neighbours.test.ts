import { describe, expect, test } from "vitest";
import { cli } from "../../support/cli.js";
import { raiseMinimum, writeNumbers } from "../../support/parquet.js";
import { details, expectFailure, rows, startLake } from "./support.js";

const { begun, newTable, url } = await startLake(12);
const change = (table, file) => table.compact([file], file, "SELECT * REPLACE (amount + 1 AS amount) FROM t");

async function backfill(table, name, declared, work) {
  await table.begin(declared, `${table.name}-${name}`);
  await work();
  return table.end(`${table.name}-${name}`);
}

describe("an overlapping backfill", () => {
  const ofDay2 = (table, name = "b") =>
    backfill(table, name, { where: "day = 2" }, () => change(table, "day=2/a.parquet"));

  test("fails nothing, nor do appends after it, and the totals are of the whole table", async () => {
    const table = await begun("fillDays", { where: "day = 1" });
    await ofDay2(table);
    await table.write("day=2/late.parquet", rows(9000, 7));
    await ofDay2(table, "c");
    await table.write("day=2/later.parquet", rows(9100, 3));
    const { state, before, after } = await table.end();
    expect([state, before.rows, after.rows, before.outside.rows]).toEqual(["passed", 600, 610, 200]);
    expect(after.outside).toEqual(before.outside);
  });

  test("does not cover damage after its end", async () => {
    const table = await begun("fillDays", { where: "day = 1" });
    await ofDay2(table);
    table.remove("day=2/b.parquet");
    expect(details(await expectFailure(table, /100 rows became 0/))).not.toMatch(/Nothing outside/);
  });

  test("does not cover damage before its beginning", async () => {
    const table = await begun("fillDays", { where: "day = 1" });
    await change(table, "day=2/b.parquet");
    await ofDay2(table);
    await expectFailure(table, /outside --where changed/);
  });

  test("does not cover false metadata after its end", async () => {
    const table = await begun("fillDays", { where: "day = 1" });
    await ofDay2(table);
    writeNumbers(table.path("day=2/c.parquet"), raiseMinimum);
    await expectFailure(table, /false claim/);
  });

  test.each([
    ["incomplete", (table) => change(table, "day=2/a.parquet")],
    ["passed", (table) => table.write("day=2/late.parquet", rows(9000))],
  ])("that is abandoned leaves it %s", async (state, work) => {
    const table = await begun("fillDays", { where: "day = 1" });
    await table.begin({ where: "day = 2" }, `${table.name}-b`);
    await cli(["backfill", "abandon", `${table.name}-b`, "--by", "bo", "--reason", "r", "--url", url]);
    await work(table);
    expect((await table.end()).state).toBe(state);
  });
});

describe("a failed backfill", () => {
  test("is named by later ones, and its fix is seen though other partitions have changed", async () => {
    const table = await begun("fillDays", { expectUnchanged: true });
    await table.compact(["day=1/a.parquet"], "day=1/short.parquet", "FROM t LIMIT 99");
    await expectFailure(table, /100 rows became 99/);
    const other = await backfill(table, "b", { where: "day = 2" }, () => change(table, "day=2/a.parquet"));
    expect([other.state, details(other)]).toEqual(["passed", expect.stringContaining(`Backfill ${table.name} failed`)]);
    const fix = await backfill(table, "fix", { where: "day = 1" }, async () => {
      await table.write("day=1/whole.parquet", rows(1000));
      table.remove("day=1/short.parquet");
    });
    expect(details(fix)).not.toMatch(/failed on this table/);
    expect((await table.report()).fault.fix.by_backfill).toBe(fix.id);
  });

  test("is not cleared by another try that leaves its stale statistics inside the scope", async () => {
    const table = newTable();
    for (const day of [1, 2]) writeNumbers(table.path(`day=${day}/a.parquet`));
    const first = await backfill(table, "a", { where: "day = 1" }, () =>
      writeNumbers(table.path("day=1/a.parquet"), raiseMinimum),
    );
    const retry = await backfill(table, "b", { where: "day = 1" }, () => {});
    const elsewhere = await backfill(table, "c", { where: "day = 2" }, () => {});
    expect([first, retry, elsewhere].map(({ state }) => state)).toEqual(["failed", "failed", "passed"]);
    expect(retry.findings).toMatchObject([{ file: "day=1/a.parquet" }]);
  });
});
