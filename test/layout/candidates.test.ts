import { expect, test } from "vitest";
import { describeOrdering } from "../../src/core/advice.js";
import { groupSizesFor, orderingsFor, strideFor } from "../../src/engines/duckdb/advice/candidates.js";

test("three common columns are sorted alone and in pairs, and Z-ordered by two and three", () => {
  const filtered = Object.entries({ a: 0.9, b: 0.5, c: 0.1, rare: 0.01 }).map(([name, share]) => ({ name, share }));
  const layouts = orderingsFor(filtered, true).map(describeOrdering);
  expect(layouts).toEqual(
    expect.arrayContaining(["sort by c", "sort by b, a", "Z-order by a, c", "Z-order by a, b, c"]),
  );
  expect(layouts.join()).not.toContain("rare");
  expect(orderingsFor(filtered, false).filter(({ kind, columns }) => kind === "sort" && columns.length > 1)).toEqual(
    [],
  );
});

test.each([1, 50_000, 1e6, 3e6, 9e6, 5e9])("for %d rows, every size tried is whole vectors of the sample", (rows) => {
  const stride = strideFor(rows, 1e6);
  const sizes = groupSizesFor(rows, rows, stride);
  expect(sizes.length).toBeGreaterThan(rows > 1 ? 1 : 0);
  expect(sizes.filter((size) => size % (2048 * stride) !== 0)).toEqual([]);
});
