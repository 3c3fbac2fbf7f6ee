import { copyFileSync, renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cli } from "../../support/cli.js";
import { writeInt96, writeWideDecimals } from "../../support/lossy-files.js";
import { changes, details, expectFailure, rows, startLake } from "./support.js";

const { begun, newTable, url } = await startLake(20);
const UNCHANGED = { expectUnchanged: true };
const FLAT = ["a.parquet", "b.parquet", "c.parquet"];

async function expectState(table, state, detail) {
  const report = await table.end();
  expect([report.state, details(report)]).toEqual([state, expect.stringMatching(detail)]);
  return report;
}

describe("what looks like an append", () => {
  test.each([UNCHANGED, { where: "tenant = 7" }])("output that is written twice fails under %j", async (declared) => {
    const table = await begun("fillFlat", declared);
    for (const half of [0, 1])
      await table.write(`o${half}.parquet`, `FROM ${table.read(...FLAT)} WHERE id % 2 = ${half}`);
    copyFileSync(table.path("o1.parquet"), table.path("o1-attempt2.parquet"));
    await table.write("late.parquet", rows(900));
    table.remove(...FLAT);
    expect(changes(await expectFailure(table, /some rows twice: 1 file/))["late.parquet"]).toBe("appended");
  });

  test("a compaction that rewrote nothing, and only added, is incomplete", async () => {
    const table = await begun("fillFlat", UNCHANGED);
    await table.write("all.parquet", `FROM ${table.read(...FLAT)} WHERE id > 0`);
    await expectState(table, "incomplete", /Nothing was rewritten/);
  });

  test("a pass says how many rows it took for appends", async () => {
    const table = await begun("fillDays", { where: "day = 2" });
    await table.write("day=3/late.parquet", rows(5000, 7));
    await expectState(table, "passed", /apart from 7 rows taken for appends/);
  });

  test("with --no-appends, altered copies beside the old files fail, and are fixed only when they are gone", async () => {
    const table = await newTable().fillDays();
    const where = ["--source", "lake", "--table", table.name, "--where", "day = 2", "--url", url];
    await cli(["backfill", "begin", table.name, ...where, "--by", "ann", "--reason", "r", "--no-appends"]);
    await table.write("day=1/new.parquet", `SELECT * REPLACE (0 AS amount) FROM ${table.read("day=1/a.parquet")}`);
    expect((await expectFailure(table, /outside --where changed/)).no_appends).toBe(true);
    const fixAfter = async (id, work) => {
      await table.begin({}, id);
      await work();
      await table.end(id);
      return (await table.report()).fault.fix?.by_backfill;
    };
    expect(await fixAfter("more", () => table.write("day=1/late.parquet", rows(9000)))).toBeUndefined();
    expect(await fixAfter("less", () => table.remove("day=1/new.parquet"))).toBe("less");
  });

  test("with --no-appends, a true compaction passes", async () => {
    const table = await begun("fillFlat", { ...UNCHANGED, appends: false });
    await table.compact(FLAT, "all.parquet");
    await expectState(table, "passed", /content is unchanged: 300 rows/);
  });

  test("a backfill that only deletes is not failed by an append", async () => {
    const table = newTable();
    for (const tenant of [4, 5]) await table.write(`t${tenant}.parquet`, `FROM (${rows(0)}) WHERE tenant = ${tenant}`);
    await table.begin({ where: "tenant = 5" });
    table.remove("t5.parquet");
    await table.write("late.parquet", rows(900));
    expect(changes(await expectState(table, "incomplete", /may be an append/))["late.parquet"]).toBe("appended");
  });
});

describe("what DuckDB cannot tell apart", () => {
  test.each([
    ["the last digit of a wide decimal", "incomplete", writeWideDecimals, 10n ** 45n, 10n ** 45n + 1n],
    ["a nanosecond of an INT96", "incomplete", writeInt96, 5000n, 5001n],
    ["no part of an INT96 in whole microseconds", "passed", writeInt96, 5000n, 5000n],
  ])("a change of %s is %s", async (_, state, write, before, after) => {
    const table = newTable();
    write(table.path("a.parquet"), [before]);
    await table.begin(UNCHANGED);
    write(table.path("a.parquet"), [after]);
    const report = await table.end();
    expect([report.state, /drop digits/.test(JSON.stringify(report.unchecked))]).toEqual([state, state !== "passed"]);
  });

  test.each([
    [UNCHANGED, "failed"],
    [{ where: "tenant = 7" }, "failed"],
    [{ where: "id < 100" }, "passed"],
  ])("a column that is renamed by case alone under %j is reported, and has %s", async (declared, state) => {
    const table = await begun("fillFlat", declared);
    await table.compact(["a.parquet"], "a.parquet", 'SELECT id, tenant, amount AS "Amount", name FROM t');
    const columns = [
      { column: "amount", after: null },
      { column: "Amount", before: null },
    ];
    expect(await table.end()).toMatchObject({ state, columns });
  });

  test("so is a field, or a partition's folder", async () => {
    const table = newTable();
    await table.write("day=1/a.parquet", "SELECT {city: 'Oslo'} AS address");
    await table.begin(UNCHANGED);
    await table.write("day=1/a.parquet", "SELECT {City: 'Oslo'} AS address");
    renameSync(table.path("day=1"), table.path("Day=1"));
    await expectFailure(table, /letter case of 2 names/);
  });
});
