import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { duck, inspector } from "../layout/support.js";
import { cli } from "../support/cli.js";
import { raiseMinimum, times, writeNumbers, writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();
const inspect = inspector(scratch());
const whereOf = async (path, predicate) => (await inspect(path, predicate)).report.where;
const events = join(scratch(), "events.parquet");

beforeAll(() =>
  duck(`COPY (
    SELECT i AS id, TIMESTAMP '2027-01-01' + to_minutes(i) AS ts, (hash(i) % 1000)::INT AS tenant, 'n' || (100000 + i) AS "the name",
      'k' || 2 * (i % 20) AS kind, {'x': i} AS nested, (i / 100)::DECIMAL(9, 2) AS price, TIMESTAMP '2027-01-01' + to_days(tenant) AS due,
      if(i % 50 = 0, NULL, i) AS gappy, if(i % 50 = 0 AND i < 10000, NULL, i) AS early, if(i < 100, NULL, i) AS late
    FROM range(20480) t(i)) TO '${events}' (ROW_GROUP_SIZE 2048)`),
);

test.each([
  ["id BETWEEN 100 AND 5000", 3, []],
  ["ts::DATE = '2027-01-01'", 1, []],
  ["nested.x = 5", 1, []],
  ["kind = 'k3'", 0, []],
  ["id % 5000 = 1", 10, ["expression"]],
  [`reverse("the name") = '100001n'`, 10, ["expression"]],
  ["tenant < 50", 10, ["overlap"]],
  ["due::DATE = '2027-01-05'", 10, ["overlap"]],
  [`"the name" LIKE '%777'`, 10, ["form"]],
  ["id = 1 OR tenant = 1", 10, ["overlap", "form"]],
  ["id >= 0", 10, ["unselective"]],
  ["gappy IS NULL", 10, ["overlap"]],
  ["gappy IS NOT DISTINCT FROM NULL", 10, ["overlap"]],
  ["early IS NULL", 5, ["overlap"]],
  ["late IS NULL", 1, []],
  ["kind ILIKE 'k10%'", 10, ["form"]],
  [`regexp_matches("the name", '00.7$')`, 10, ["form"]],
  ["len(list_filter([id], lambda x: x = 5)) > 0", 10, ["expression"]],
])("%s reads %i groups, as DuckDB's profile counts them, because of %j", async (predicate, read, reasons) => {
  const where = await whereOf(events, predicate);
  expect(where).toMatchObject({ verdict: "sound", groups_read: read });
  expect(where.filters[0].why_not_pruned.map(({ reason }) => reason)).toEqual(reasons);
  const [[, profile]] = await duck(`EXPLAIN (ANALYZE, FORMAT json) FROM '${events}' WHERE ${predicate}`);
  expect(Number(/"row_groups_scanned": (\d+)/.exec(profile)?.[1] ?? 0)).toBe(read);
});

test("ILIKE is said to ignore case", async () => {
  const { filters } = await whereOf(events, "kind ILIKE 'k10%' -- a comment");
  expect(filters[0].why_not_pruned[0].detail).toMatch(/ignores case/);
});

test("missing statistics are named, and rows are counted filter by filter", async () => {
  const path = writeNumbers(join(scratch(), "t.parquet"), (statistics, column) => {
    if (column === "v") statistics.min_value = statistics.max_value = undefined;
  });
  const where = await whereOf(path, "id < 200 AND v < 500 AND k = 1");
  expect(where).toMatchObject({
    groups_skipped: 2,
    groups_read_with_matches: 1,
    groups_read_for_nothing: 1,
    rows_read: 200,
  });
  expect(where.filters.map(({ rows_surviving }) => rows_surviving)).toEqual([200, 50, 10]);
  expect(where.filters[1].why_not_pruned).toEqual([
    { reason: "missing_statistics", detail: "v has no usable bounds in 4 groups." },
  ]);
});

test("partitions are counted apart, under odd names and with a column that came later", async () => {
  const table = scratch("it's [1]*");
  writeTable(join(table, "p=1", "a.parquet"), { id: ["INT32", times(20, (id) => id)] }, 10);
  writeTable(join(table, "p=2", "a.parquet"), { id: ["INT32", [1, 50]], later: ["INT32", [7, 8]] }, 1);
  const where = await whereOf(table, "p = 2 AND later = 8");
  expect(where).toMatchObject({ partitions_read: 1, groups_considered: 4, groups_read: 1, rows_matching: 1 });
});

test.each([
  '"the name" = \'x\' AND "the name"::INT > 1',
  '"the name" LIKE \'n%\' OR "the name"::INT > 1',
  "ts < now() AND id < epoch_us(now()) % 20000",
])("%s is no fault", async (predicate) => {
  expect((await whereOf(events, predicate)).verdict).toBe("sound");
});

test("false bounds that let extra rows in are a fault", async () => {
  const path = writeNumbers(join(scratch(), "t.parquet"), (statistics, column) => {
    if (column === "k") statistics.min_value = 1;
  });
  expect(await whereOf(path, "k >= 1")).toMatchObject({ verdict: "fault", rows_returned: 400, rows_matching: 320 });
});

test("a false claim that DuckDB believes even with pruning off is a fault", async () => {
  const allNull = writeNumbers(join(scratch(), "t.parquet"), (statistics, column, group) => {
    if (column === "v" && group === 1) statistics.null_count = 100n;
  });
  expect((await whereOf(allNull, "v = 1500")).verdict).toBe("fault");
  const misfiled = scratch();
  writeTable(join(misfiled, "p=1", "a.parquet"), { p: ["INT32", [1, 2]] }, 2);
  expect((await whereOf(misfiled, "p = 2")).verdict).toBe("fault");
});

test.each([
  ["id = 1 UNION SELECT 2", /one condition/],
  ["id = 1 LIMIT 1", /one condition/],
  ["id = 1; SELECT 2", /exactly one/],
  ["id IN (SELECT 1)", /no subquery/],
  ["id IN (FROM read_csv('x.csv'))", /may not call read_csv/],
  ["COLUMNS('id|tenant') < 3", /COLUMNS/],
  ["id > avg(id)", /no subquery, aggregate/],
  ["#1 = 1", /no subquery/],
  ["random() < 0.5", /calls random/],
  ["nope = 1", /"nope" not found/],
  ["id =", /syntax error/],
])("%s is refused", async (predicate, message) => {
  await expect(inspect(events, predicate)).rejects.toThrow(message);
});

test("the predicate is drawn in the units of each axis", async () => {
  const predicate = "ts >= '2027-01-02' AND '2027-01-03' > ts AND price IN (1.5, 20) AND tenant = 4";
  const { picture } = await inspect(events, predicate, {});
  const x = [Date.parse("2027-01-02"), Date.parse("2027-01-03")];
  expect(picture).toMatchObject({ x: { name: "ts", scale: "time" }, y: { name: "price", scale: "number" } });
  expect(picture.regions).toEqual([
    { x, y: [1.5, 1.5] },
    { x, y: [20, 20] },
  ]);
  expect(picture.boxes[0]).toMatchObject({ y: [0, 20.47], y_range: { min: "0.00", max: "20.47" }, rows: 2048 });

  const text = (await inspect(events, `"the name" > 'n11'`, { y: "id" })).picture;
  expect(text.x.labels[text.regions[0].x[0]]).toBe("n11");
});

test("the command reports a skipped group that holds a match, and says what it could not read", async () => {
  const table = scratch();
  writeNumbers(join(table, "a.parquet"), raiseMinimum);
  const fault = await cli(["layout", table, "--where", "v = 1000"]);
  expect(fault).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("a.parquet, row group 1 is skipped, and holds 1 matching row"),
  });
  const sound = await cli(["layout", table, "--where", "v = 2000", "--json"]);
  expect([sound.code, JSON.parse(sound.stdout).where.groups_read]).toEqual([0, 1]);
  expect(await cli(["layout", table, "--where", "nope"])).toMatchObject({ code: 2, stdout: "" });
  expect(await cli(["layout", join(table, "none")])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no data files"),
  });
  writeFileSync(join(table, "b.parquet"), "text");
  expect(await cli(["layout", table])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("left out: b.parquet"),
  });
});
