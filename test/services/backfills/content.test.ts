import { renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { writeTable } from "../../support/parquet.js";
import { changes, details, duck, expectFailure, results, rows, startLake } from "./support.js";

const { begun, newTable } = await startLake(20);
const DAY_2 = ["day=2/a.parquet", "day=2/b.parquet"];
const UNCHANGED = { expectUnchanged: true };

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
