import { copyFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { writeTable } from "../../support/parquet.js";
import { changes, details, duck, results, rows, startLake } from "./support.js";

const { newTable } = await startLake(60);
const DAY_2 = ["day=2/a.parquet", "day=2/b.parquet"];
const UNCHANGED = { expectUnchanged: true };

async function begun(fill, options) {
  const table = await newTable()[fill]();
  await table.begin(options);
  return table;
}

async function expectFailure(table, detail) {
  const report = await table.end();
  expect(details(report)).toMatch(detail);
  expect(report.state).toBe("failed");
  return report;
}

describe("--expect-unchanged", () => {
  test("a compaction passes, whatever the order of its rows and columns, and appends are reported apart", async () => {
    const table = await begun("fillDays", UNCHANGED);
    await table.write("day=2/late.parquet", rows(5000, 7));
    await table.write("day=4/a.parquet", rows(4000));
    await table.compact(
      DAY_2,
      "day=2/all.parquet",
      "SELECT name, amount, id, tenant::BIGINT AS tenant FROM t ORDER BY name",
    );
    const report = await table.end();
    expect(report.state).toBe("passed");
    expect(changes(report)).toEqual({
      "day=2/a.parquet": "removed",
      "day=2/b.parquet": "removed",
      "day=2/all.parquet": "added",
      "day=2/late.parquet": "appended",
      "day=4/a.parquet": "appended",
    });
    expect(report.partitions.map(({ change }) => change)).toEqual(["none", "layout", "none", "appended"]);
    const { before, after, appended } = report.partitions[1];
    expect([before.rows, after.rows, appended.rows, after.checksum]).toEqual([200, 200, 7, before.checksum]);
    expect(report.columns).toEqual([{ column: "tenant", before: "INTEGER", after: "BIGINT" }]);
    expect([report.before.rows, report.after.rows]).toEqual([600, 707]);
  });

  test("an append that the backfill compacts fails nothing", async () => {
    const table = await begun("fillDays", UNCHANGED);
    await table.write("day=2/late.parquet", `SELECT *, 'x' AS note FROM (${rows(5000, 7)})`);
    await table.untilRead("day=2/late.parquet");
    await table.compact([...DAY_2, "day=2/late.parquet"], "day=2/all.parquet");
    const report = await table.end();
    expect([report.state, changes(report)["day=2/late.parquet"], report.partitions[1].change]).toEqual([
      "passed",
      "absorbed",
      "layout",
    ]);
    expect(report.after.without_appends).toEqual({ rows: 600, checksum: report.before.checksum });
  });

  test("an append that the backfill drops leaves it incomplete", async () => {
    const table = await begun("fillDays", UNCHANGED);
    await table.write("day=2/late.parquet", rows(5000, 7));
    await table.untilRead("day=2/late.parquet");
    await table.compact(DAY_2, "day=2/all.parquet");
    table.remove("day=2/late.parquet");
    const report = await table.end();
    expect([report.state, details(report)]).toEqual(["incomplete", expect.stringMatching(/append may have been lost/)]);
  });

  test("a table may be partitioned anew, by a column of any type", async () => {
    const table = newTable();
    await table.write("all.parquet", `SELECT *, id % 2 = 0 AS even, (id % 3)::VARCHAR AS zip FROM (${rows(0)})`);
    await table.begin(UNCHANGED);
    await duck.run(
      `COPY (FROM ${table.read("all.parquet")}) TO '${table.folder}' (FORMAT parquet, PARTITION_BY (even, zip, tenant), APPEND)`,
    );
    table.remove("all.parquet");
    await table.write("even=true/zip=1/tenant=4/late.parquet", "SELECT 777 AS id, 1 AS amount, 'x' AS name");
    const report = await table.end();
    expect(report.state).toBe("passed");
    expect(report.files.filter(({ change }) => change === "appended")).toHaveLength(1);
  });

  test.each([
    ["a lost row", "FROM t WHERE id <> 2007", /200 rows became 199/],
    ["a repeated row", "FROM t UNION ALL FROM t WHERE id = 2007", /200 rows became 201/],
    [
      "one changed value",
      "SELECT * REPLACE (amount + (id = 2007)::INT AS amount) FROM t",
      /as many, with other values/,
    ],
    ["NULL made zero", "SELECT * REPLACE (coalesce(tenant, 0) AS tenant) FROM t", /other values/],
    ["two columns that swap names", "SELECT id AS amount, tenant, amount AS id, name FROM t", /other values/],
    ["numbers made text", "SELECT * REPLACE (amount::VARCHAR AS amount) FROM t", /other values/],
    ["a new column, though empty", "SELECT *, NULL::INT AS extra FROM t", /added or dropped 1 column/],
  ])("%s fails", async (_, select, detail) => {
    const table = await begun("fillDays", UNCHANGED);
    await table.compact(DAY_2, "day=2/all.parquet", select);
    await expectFailure(table, detail);
  });

  test("rows that are added to a file in place are no append", async () => {
    const table = await begun("fillFlat", UNCHANGED);
    await table.compact(["a.parquet"], "a.parquet", `FROM t UNION ALL ${rows(900, 1)}`);
    await expectFailure(table, /100 rows became 101/);
  });

  test("a compaction that leaves its inputs behind is no append", async () => {
    const table = await begun("fillFlat", UNCHANGED);
    await table.write("late.parquet", rows(900, 5));
    for (const half of [0, 1])
      await table.write(`z${half}.parquet`, `FROM ${table.read("a.parquet", "c.parquet")} WHERE id % 2 = ${half}`);
    const report = await expectFailure(table, /some rows twice/);
    expect(changes(report)).toEqual({ "late.parquet": "appended", "z0.parquet": "added", "z1.parquet": "added" });
  });

  test("a file that moves to another partition fails", async () => {
    const table = await begun("fillDays", UNCHANGED);
    renameSync(table.path("day=2/a.parquet"), table.path("day=3/c.parquet"));
    await expectFailure(table, /content changed/);
  });

  test("an emptied table fails", async () => {
    const table = await begun("fillDays", UNCHANGED);
    table.remove("day=1", "day=2", "day=3");
    await expectFailure(table, /600 rows became 0/);
  });

  test("a null count that hides values from the reader is not taken for the content", async () => {
    const table = newTable();
    writeTable(table.path("a.parquet"), { v: ["INT32", [1, null, 3]] }, 3, (statistics) =>
      Object.assign(statistics, { null_count: 3n }),
    );
    await table.begin(UNCHANGED);
    await table.compact(["a.parquet"], "b.parquet", "FROM t");
    expect((await table.end()).state).toBe("incomplete");
  });
});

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

  test("a replacement that spills over the edge is no append", async () => {
    const table = await begun("fillFlat", { where: "id < 100" });
    await table.compact(["a.parquet"], "new.parquet", "SELECT * REPLACE (id + 1 AS id, 0 AS amount) FROM t");
    await expectFailure(table, /replaced by 1 file with rows outside it too/);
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

describe("with nothing declared", () => {
  test("any change passes, and the report says what it was and that it was not held to anything", async () => {
    const table = await begun("fillDays");
    await table.compact(DAY_2, "day=2/all.parquet", "FROM t LIMIT 5");
    await table.write("day=3/late.parquet", rows(5000, 7));
    const report = await table.end();
    expect([report.state, results(report, "content")]).toEqual(["passed", []]);
    expect(details(report)).toMatch(/any change of content is allowed/);
    expect(report.partitions.map(({ after, appended }) => [after.rows, appended.rows])).toEqual([
      [200, 0],
      [5, 0],
      [200, 7],
    ]);
  });

  test("an emptied table does not pass", async () => {
    const table = await begun("fillDays");
    table.remove("day=1", "day=2", "day=3");
    expect((await table.end()).state).toBe("incomplete");
  });

  test("an empty table may be filled", async () => {
    const table = newTable();
    await table.begin();
    await table.fillDays();
    expect(await table.end()).toMatchObject({ state: "passed", before: { rows: 0 }, after: { rows: 600 } });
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
