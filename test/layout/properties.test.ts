import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tryFourOrders } from "../../src/cli/demo/four-orders.js";
import { writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { inspector } from "./support.js";

const scratch = scratchFolders();
const inspect = inspector(scratch());
const seed = Number(process.env.PROPERTY_SEED ?? 1);
const numRuns = Number(process.env.PROPERTY_RUNS ?? 8);

const value = fc.integer({ min: 0, max: 60 });
const cell = fc.option(value, { freq: 20 });
const rows = fc
  .tuple(
    fc.array(fc.record({ a: cell, b: cell }), { minLength: 40, maxLength: 160 }),
    fc.constantFrom("a", "b", "none"),
  )
  .map(([all, key]) => all.toSorted((one, other) => (one[key] ?? 0) - (other[key] ?? 0)));

/** Each condition as SQL, and as JavaScript that knows nothing of DuckDB. */
const comparison = fc.tuple(fc.constantFrom("a", "b"), value, value, fc.nat(4)).map(([name, x, y, kind]) => {
  const [sql, holds] = [
    [`${name} = ${x}`, (v) => v === x],
    [`${name} < ${x}`, (v) => v !== null && v < x],
    [`${name} BETWEEN ${x} AND ${x + 9}`, (v) => v !== null && v >= x && v <= x + 9],
    [`${name} IN (${x}, ${y})`, (v) => v === x || v === y],
    [`${name} IS NULL`, (v) => v === null],
  ][kind];
  return { sql, holds: (row) => holds(row[name]) };
});
const either = fc.tuple(comparison, comparison).map(([one, other]) => ({
  sql: `(${one.sql} OR ${other.sql})`,
  holds: (row) => one.holds(row) || other.holds(row),
}));
const filters = fc.array(fc.oneof(comparison, comparison, either), { minLength: 1, maxLength: 2 });

test("no skipped group has a match, the counts add up, and finer groups never read more rows", async () => {
  let skipped = 0;
  const property = fc.asyncProperty(rows, filters, fc.integer({ min: 3, max: 9 }), async (data, conditions, fine) => {
    const columns = { a: ["INT32", data.map(({ a }) => a)], b: ["INT32", data.map(({ b }) => b)] };
    const matches = (row) => conditions.every(({ holds }) => holds(row));
    const rowsRead = [];
    for (const size of [3 * fine, fine]) {
      const path = writeTable(join(scratch(), "t.parquet"), columns, size);
      const { report, picture } = await inspect(path, conditions.map(({ sql }) => sql).join(" AND "), {
        x: "a",
        y: "b",
      });
      const { where } = report;
      const holding = new Set(data.flatMap((row, index) => (matches(row) ? Math.floor(index / size) : [])));
      expect(where).toMatchObject({
        verdict: "sound",
        groups_considered: Math.ceil(data.length / size),
        groups_skipped_with_matches: 0,
        groups_read_with_matches: holding.size,
        rows_matching: data.filter(matches).length,
      });
      expect(where.groups_read + where.groups_skipped).toBe(where.groups_considered);
      expect(where.filters.at(-1).rows_surviving).toBe(where.rows_matching);
      for (const { fate, row_group } of picture.boxes)
        expect(fate === "read_with_matches").toBe(holding.has(row_group));
      const within = (v, [low, high]) => (low === null || v >= low) && (high === null || v <= high);
      const isDrawn = ({ a, b }) => picture.regions.some(({ x, y }) => within(a, x) && within(b, y));
      if (picture.regions.length > 0) expect(data.filter(matches).every(isDrawn)).toBe(true);
      rowsRead.push(where.rows_read);
      skipped += where.groups_skipped;
    }
    expect(rowsRead[1]).toBeLessThanOrEqual(rowsRead[0]);
  });
  await fc.assert(property, { seed, numRuns });
  expect(skipped).toBeGreaterThan(0);
}, 600_000);

test("in the demo's experiment, random order reads every group and the others only a few", async () => {
  const reports = await tryFourOrders(scratch(), scratch());
  const [random, ...ordered] = [...reports.values()].map(({ where }) => where);
  expect(random).toMatchObject({ groups_read: 32, groups_considered: 32, rows_read: 4096 });
  for (const { groups_read, rows_matching } of ordered) {
    expect(groups_read).toBeLessThanOrEqual(6);
    expect(rows_matching).toBe(random.rows_matching);
  }
});
