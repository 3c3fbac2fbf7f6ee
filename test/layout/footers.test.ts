import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { times, writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { duck, layoutOf } from "./support.js";

const scratch = scratchFolders();
const columnsOf = ({ columns }) => Object.fromEntries(columns.map((column) => [column.name, column]));

test("sizes, partitions and aids to skipping agree with parquet_metadata", async () => {
  const table = join(scratch(), "t");
  const [[groups, bytes, blooms]] = await duck(`
    COPY (SELECT i, i % 3 AS p, 'n' || i % 50 AS s FROM range(30000) t(i)) TO '${table}' (FORMAT parquet, PARTITION_BY p, ROW_GROUP_SIZE 4096);
    SELECT count(*)::INT, sum(total_compressed_size)::INT, count(bloom_filter_offset)::INT
    FROM parquet_metadata('${table}/*/*') WHERE path_in_schema = 's'`);
  const report = await layoutOf(table);
  expect(report).toMatchObject({ files: 3, rows: 30_000, row_groups: groups, partitions: 3, unreadable: [] });
  expect(report.partition_columns).toEqual([{ name: "p", values: 3 }]);
  const { i, s } = columnsOf(report);
  expect(s).toMatchObject({ bytes, with_statistics: groups, with_bloom_filter: blooms, with_page_index: 0 });
  expect(blooms).toBeGreaterThan(0);
  expect(i.share + s.share).toBeCloseTo(1);
});

test("a lookup reads one group of a sorted column, and all of a shuffled one or one without statistics", async () => {
  const columns = {
    sorted: ["INT64", times(2000, (row) => 2n ** 62n + BigInt(row))],
    skewed: ["DOUBLE", times(2000, (row) => Math.exp(row / 10))],
    urls: ["STRING", times(2000, (row) => `/${row < 1000 ? "a" : "b"}/items/${10_000 + row}`)],
    shuffled: ["INT32", times(2000, (row) => (row * 761) % 2000)],
    blind: ["INT32", times(2000, (row) => row)],
    runs: ["INT32", times(2000, (row) => (row < 1000 ? 0 : row))],
    empty: ["INT32", times(2000, () => null)],
  };
  const path = writeTable(join(scratch(), "t.parquet"), columns, 100, (statistics, column) => {
    if (column === "blind") statistics.min_value = statistics.max_value = undefined;
  });
  const report = await layoutOf(path);
  const shares = Object.fromEntries(report.columns.map(({ name, lookup_share }) => [name, lookup_share]));
  expect(shares).toEqual({ sorted: 0.05, skewed: 0.05, urls: 0.05, shuffled: 1, blind: 1, runs: 0.275, empty: null });
  expect(columnsOf(report).blind.with_statistics).toBe(0);
  expect(report.columns.flatMap(({ widened }) => widened)).toEqual([]);
});

test("one late row makes its group stand out", async () => {
  const day = times(2000, (row) => (row === 1550 ? 3 : row));
  const [column] = (await layoutOf(writeTable(join(scratch(), "t.parquet"), { day: ["INT32", day] }, 100))).columns;
  expect(column.widened).toEqual([{ file: "t.parquet", row_group: 15, min: "3", max: "1599", spans: 16, typical: 1 }]);
});

test("a column of two types is reported once for each, and a broken file is named", async () => {
  const table = scratch();
  writeTable(join(table, "a.parquet"), { v: ["INT32", [1, 2]] }, 2);
  writeTable(join(table, "b.parquet"), { v: ["STRING", ["x", "y"]] }, 2);
  writeFileSync(join(table, "c.parquet"), "PAR1 cut short");
  const { columns, unreadable, files } = await layoutOf(table);
  expect(columns.map(({ type, groups }) => [type, groups])).toEqual([
    ["integer", 1],
    ["text", 1],
  ]);
  expect({ files, unreadable }).toEqual({
    files: 2,
    unreadable: [{ file: "c.parquet", message: expect.stringContaining("cut short") }],
  });
});
