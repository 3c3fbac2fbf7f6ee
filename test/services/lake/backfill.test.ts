import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { candidateFiles } from "../../../src/engines/duckdb/candidate-files.js";
import { add, commit, header } from "../../support/delta-log.js";
import { times, writeTable } from "../../support/parquet.js";
import { scratchFolders } from "../../support/scratch.js";
import { sourceOf } from "../../support/sources.js";
import { expectZOrderToPass } from "./z-order.js";

const scratch = scratchFolders();

test("a Z-order by deltalake passes as a backfill, leaves fewer candidate files, and labels the table", async () => {
  await expectZOrderToPass(scratch(), scratch());
}, 180_000);

/** File n holds every v from 10n to 10n + 9, in partition n % 2. The last holds only nulls. */
const root = scratch();
const files = times(5, (n) => {
  writeTable(join(root, `f${n}`), { v: ["INT32", times(10, (row) => (n < 4 ? 10 * n + row : null))] }, 10);
  const bounds = n < 4 && { minValues: { v: 10 * n }, maxValues: { v: 10 * n + 9 } };
  return add(
    `f${n}`,
    { numRecords: 10, nullCount: { v: n < 4 ? 0 : 10 }, ...bounds },
    { partitionValues: { p: `${n % 2}` } },
  );
});
commit(root, 0, [...header({ v: "integer", p: "integer" }, { partitionColumns: ["p"] }), ...files]);
const request = { source: sourceOf({ tables: { t: root } }), scratch: scratch() };
const candidates = async (sql, parameters?) =>
  (await candidateFiles({ ...request, replay: { sql, parameters } }, "t"))?.candidates;

test("where bounds leave no gaps, the candidates are the files with a match", () => {
  const tests = {
    "=": (a, b) => a === b,
    "<": (a, b) => a < b,
    "<=": (a, b) => a <= b,
    ">": (a, b) => a > b,
    ">=": (a, b) => a >= b,
  };
  const property = fc.asyncProperty(
    fc.constantFrom(...Object.keys(tests)),
    fc.integer({ min: -1, max: 41 }),
    fc.boolean(),
    async (sign, value, isReversed) => {
      const holds = (v) => (isReversed ? tests[sign](value, v) : tests[sign](v, value));
      const expected = times(4, (n) => times(10, (row) => 10 * n + row).some(holds)).filter(Boolean).length;
      expect(await candidates(`FROM t WHERE ${isReversed ? `${value} ${sign} v` : `v ${sign} ${value}`}`)).toBe(
        expected,
      );
    },
  );
  return fc.assert(property, { seed: 8, numRuns: 100 });
});

test.each([
  ["FROM t", 5],
  ["FROM t WHERE p = 1 AND v IN (3, 13, 14)", 1],
  ["FROM t WHERE v IS NULL OR v BETWEEN 9 AND 10", 3],
  ["FROM t WHERE v = $2 AND v + $1 > 0", 1],
  ["FROM t WHERE v < 9.6 OR v % 2 = 0", 5],
  ["FROM range(3) r LEFT JOIN t ON range = v WHERE v IS NULL", 5],
  ["FROM t a, t b WHERE a.v < 5 AND b.v > 35", 2],
  ["SELECT 1", undefined],
])("%s leaves %s files", async (sql, expected) => {
  const parameters = [1, 25].map((value, index) => ({ name: `${index + 1}`, value }));
  expect(await candidates(sql, parameters)).toBe(expected);
});
