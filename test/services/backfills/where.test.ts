import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { changes, details, expectFailure, rows, startLake } from "./support.js";

const { begun, newTable } = await startLake(21);
const DAY_2 = ["day=2/a.parquet", "day=2/b.parquet"];

describe("--where", () => {
  const DOUBLED = "SELECT * REPLACE (2 * amount AS amount) FROM t";

  test("by partition key: a known table is read in that partition alone", async () => {
    const table = await newTable().fillDays();
    const first = await table.begin({}, "first");
    await table.end("first");
    const { bytes_read, before, where } = await table.begin({ where: "day = 2" });
    await table.compact(DAY_2, "day=2/all.parquet", `${DOUBLED} WHERE id % 7 > 0`);
    await table.write("day=3/late.parquet", rows(5000, 7));
    const report = await table.end();
    expect([report.state, where]).toEqual(["passed", "day = ?"]);
    expect(report.partitions.map(({ change }) => change)).toEqual(["none", "content", "appended"]);
    expect([before.outside.rows, report.after.outside]).toEqual([400, before.outside]);
    expect([first.bytes_read.checks_before, bytes_read.checks_before]).toEqual([
      before.bytes,
      report.partitions[1].before.bytes,
    ]);
  });

  test("by another column: rows inside may change, among appends with rows on both sides", async () => {
    const table = await begun("fillFlat", { where: "tenant = 7" });
    await table.write("late.parquet", rows(900));
    await table.compact(
      ["a.parquet", "b.parquet"],
      "new.parquet",
      "SELECT * REPLACE (if(tenant = 7, -1, amount) AS amount) FROM t WHERE id <> 17",
    );
    const report = await table.end();
    expect([report.state, changes(report)["late.parquet"]]).toEqual(["passed", "appended"]);
  });

  test("a partition may be deleted, or filled for the first time", async () => {
    const table = await begun("fillDays", { where: "day IN (0, 2)" });
    table.remove("day=2");
    await table.write("day=0/a.parquet", rows(0));
    await table.write("day=4/a.parquet", rows(4000, 100));
    const report = await table.end();
    expect([report.state, changes(report)]).toMatchObject([
      "passed",
      { "day=0/a.parquet": "added", "day=4/a.parquet": "appended" },
    ]);
  });

  test("a column may be added inside it, and left empty outside", async () => {
    const table = await begun("fillFlat", { where: "id < 50" });
    await table.compact(["a.parquet"], "a.parquet", "SELECT *, if(id < 50, 'x', NULL) AS note FROM t");
    expect(await table.end()).toMatchObject({
      state: "passed",
      columns: [{ column: "note", before: null, after: "VARCHAR" }],
    });
  });

  test.each([
    ["rewritten in place", (table) => table.compact(["day=1/a.parquet"], "day=1/a.parquet", DOUBLED)],
    ["rewritten under a new name", (table) => table.compact(["day=1/a.parquet"], "day=1/new.parquet", DOUBLED)],
    ["removed", (table) => table.remove("day=1/a.parquet")],
    ["copied", (table) => copyFileSync(table.path("day=1/a.parquet"), table.path("day=1/c.parquet"))],
  ])("a file of another partition that is %s fails", async (_, change) => {
    const table = await begun("fillDays", { where: "day = 2" });
    await change(table);
    await expectFailure(table, /outside --where changed|rows twice/);
  });

  test.each([
    ["a row outside", "SELECT * REPLACE (if(id = 3, 0, amount) AS amount) FROM t"],
    ["a row for which it is NULL", "SELECT * REPLACE (if(id = 9, 0, amount) AS amount) FROM t"],
    ["the loss of rows for which it is NULL", "FROM t WHERE tenant = 7 OR NOT tenant = 7"],
    ["a row moved in", "SELECT * REPLACE (if(id = 3, 7, tenant) AS tenant) FROM t"],
    ["a row moved out", "SELECT * REPLACE (if(id = 7, 3, tenant) AS tenant) FROM t"],
  ])("%s fails", async (_, select) => {
    const table = await begun("fillFlat", { where: "tenant = 7" });
    await table.compact(["a.parquet"], "new.parquet", select);
    await expectFailure(table, /outside --where changed/);
  });

  test("rows that move to a new file of another partition are no append", async () => {
    const table = await begun("fillDays", { where: "day = 2" });
    await table.write("day=3/late.parquet", rows(5000, 10));
    await table.write("day=3/moved.parquet", `FROM ${table.read(...DAY_2)} WHERE id < 2010`);
    await table.compact(DAY_2, "day=2/all.parquet", "FROM t WHERE id >= 2010");
    const report = await expectFailure(table, /moved out/);
    expect(changes(report)).toMatchObject({ "day=3/moved.parquet": "added", "day=3/late.parquet": "appended" });
  });

  test("a replacement that spills over the edge is incomplete, and fails with --no-appends", async () => {
    const table = await begun("fillFlat", { where: "id < 100" });
    await table.compact(["a.parquet"], "new.parquet", "SELECT * REPLACE (id + 1 AS id, 0 AS amount) FROM t");
    expect((await table.end()).state).toBe("incomplete");
    const strict = await begun("fillFlat", { where: "id < 100", appends: false });
    await strict.compact(["a.parquet"], "new.parquet", "SELECT * REPLACE (id + 1 AS id, 0 AS amount) FROM t");
    await expectFailure(strict, /outside --where changed/);
  });

  test("a damaged file may be replaced inside it, but not outside", async () => {
    for (const [where, state] of [
      ["day = 2", "passed"],
      ["day = 1", "incomplete"],
    ]) {
      const table = await newTable().fillDays();
      const bytes = readFileSync(table.path(DAY_2[0]));
      writeFileSync(table.path(DAY_2[0]), bytes.fill(0xff, 4, 200));
      expect((await table.begin({ where })).before.rows).toBeNull();
      await table.write(DAY_2[0], rows(2000));
      expect((await table.end()).state).toBe(state);
    }
  });

  test("an append that is still being written elsewhere fails nothing", async () => {
    const table = await begun("fillDays", { where: "day = 2" });
    mkdirSync(table.path("day=4"));
    writeFileSync(table.path("day=4/a.parquet"), "PAR1 and so on");
    const report = await table.end();
    expect([report.state, details(report)]).toEqual(["passed", expect.stringMatching(/still being written/)]);
  });

  test("what is no plain, lasting condition on the table's columns is refused, and the name stays free", async () => {
    const table = await newTable().fillDays();
    for (const [where, message] of [
      ["dya = 2", /no column named dya/],
      ["day =", /does not parse/],
      ["true; SELECT 1", /one SELECT/],
      ["true UNION SELECT 1", /more than a condition/],
      ["true) OR (true", /does not parse/],
      ["id IN (FROM range(3))", /no subquery/],
      ["id > avg(id)", /aggregate/],
      ["random() < 0.5", /random/],
      ["current_date > DATE '2020-01-01'", /clock/],
      ["day = 'tuesday'", /tuesday/],
      ["name::INT > 0", /Conversion/],
      ["no_such_function(id)", /no_such_function/],
    ]) {
      await expect(table.begin({ where }), where).rejects.toThrow(message);
    }
    const where = `"Day" = 2 AND len(list_filter([id], lambda x: x < 2010)) > 0 -- a comment`;
    expect((await table.begin({ where })).before.outside.rows).toBe(590);
  });
});

test("a predicate holds on files that lack its column, and on partitions of NULL", async () => {
  const table = newTable();
  await table.write("day=NULL/a.parquet", rows(0));
  await table.write("day=__HIVE_DEFAULT_PARTITION__/a.parquet", rows(100));
  await table.write("day=2027-01-05/a.parquet", `SELECT *, 'x' AS note, {city: 'Oslo'} AS address FROM (${rows(200)})`);
  for (const [where, outside] of [
    ["day IS NULL", 100],
    ["day > DATE '2027-01-01'", 200],
    ["note LIKE 'x%'", 200],
    ["address.city = 'Oslo'", 200],
    ["note IS NULL", 100],
  ]) {
    const id = `p${where.length}-${outside}`;
    expect((await table.begin({ where }, id)).before.outside.rows, where).toBe(outside);
    await table.end(id);
  }
});
