import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { auditPath } from "../../src/metadata/audit-path.js";
import { Field, Forgery } from "../support/forgery.js";
import { randomTable, writeRandomTable } from "../support/random-table.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();
const seed = Number(process.env.SEED ?? 20_260_101);

/**
 * Each plants the smallest lie of its kind in one column chunk, and returns the finding that must follow, with the
 * value that its row must hold. Nothing is returned where the chunk has no such claim.
 */
const PLANTS = {
  min: (chunk) => narrow(chunk, "min", Field.min),
  max: (chunk) => narrow(chunk, "max", Field.max),
  deprecatedMin: (chunk) => narrow(chunk, "min", Field.deprecatedMin),
  deprecatedMax: (chunk) => narrow(chunk, "max", Field.deprecatedMax),
  nullCount({ file, at }) {
    file.statistics(...at)[Field.nulls] += 1n;
    return { kind: "null_count" };
  },
  valueCount({ file, at }) {
    file.metadata(...at)[Field.values] -= 1n;
    return { kind: "row_count" };
  },
  rowCount({ file, at }) {
    file.group(at[0])[Field.groupRows] += 1n;
    return { kind: "row_count", column: null };
  },
  bloomFilter({ file, at, sorted }) {
    // On booleans this is a hazard, with a test of its own.
    if (typeof sorted[0] === "boolean") return undefined;
    if (!file.metadata(...at)[Field.bloomFilterOffset] || sorted.length === 0) return undefined;
    file.clearBloomFilter(...at);
    return { kind: "bloom_filter" };
  },
  pageMax: (chunk) =>
    inIndex(chunk, "columnIndex", "max_values", (index) => {
      index[Field.pageMaxes] = index[Field.pageMaxes].map(() => chunk.encode(chunk.sorted.at(-2)));
      return { proof: chunk.sorted.at(-1) };
    }),
  pageMin: (chunk) =>
    inIndex(chunk, "columnIndex", "min_values", (index) => {
      index[Field.pageMins] = index[Field.pageMins].map(() => chunk.encode(chunk.sorted[1]));
      return { proof: chunk.sorted[0] };
    }),
  nullPage: (chunk) =>
    inIndex(chunk, "columnIndex", "null_pages", (index) => {
      const page = index[Field.nullPages].lastIndexOf(false);
      index[Field.nullPages][page] = true;
      return { page };
    }),
  pageNullCount: (chunk) =>
    inIndex(chunk, "columnIndex", "null_counts", (index) => {
      index[Field.pageNulls][0] += 1n;
      return { page: 0 };
    }),
  firstRow: (chunk) =>
    inIndex(chunk, "offsetIndex", "first_row_index", (index) => {
      index[Field.pageLocations].at(-1)[Field.firstRow] += 1n;
      return { page: index[Field.pageLocations].length - 1 };
    }),
};

function narrow({ file, at, sorted, encode }, kind, field) {
  if (sorted.length < 2) return undefined;
  const [extreme, next] = kind === "min" ? sorted : sorted.toReversed();
  file.statistics(...at)[field] = encode(next);
  return { kind, proof: extreme };
}

function inIndex({ file, at, sorted }, name, field, edit) {
  if (!file.hasIndex(name, ...at) || sorted.length < 2) return undefined;
  return { kind: "page_index", field, ...file.editIndex(name, edit, ...at) };
}

test("finds every planted claim, and nothing in the untouched file", async () => {
  const folder = scratch();
  const planted = new Set();
  const property = fc.asyncProperty(randomTable, fc.nat(), async (table, pick) => {
    const path = writeRandomTable(join(folder, "true.parquet"), table);
    expect(await auditPath(path)).toMatchObject({ findings: [], hazards: [], unchecked: [] });

    const columnIndex = pick % table.columns.length;
    const { source, type, leaves, path: column } = table.columns[columnIndex];
    const rowGroup = (pick >> 4) % Math.ceil(source.data.length / table.rowGroupSize);
    const sorted = source.data
      .slice(rowGroup * table.rowGroupSize, (rowGroup + 1) * table.rowGroupSize)
      .flatMap(leaves)
      .sort(type.compare)
      .filter((value, index, all) => index === 0 || type.compare(all[index - 1], value) !== 0);

    for (const [name, plant] of Object.entries(PLANTS)) {
      const file = new Forgery(path);
      const lie = plant({ file, at: [rowGroup, columnIndex], sorted, encode: type.encode });
      if (!lie) continue;
      planted.add(name);
      const { proof, ...expected } = lie;
      const { findings, unchecked } = await auditPath(file.save(join(folder, "false.parquet")));
      expect({ findings, unchecked }, name).toMatchObject({
        findings: [{ row_group: rowGroup, column, ...expected }],
        unchecked: [],
      });
      if (proof === undefined) continue;
      expect(
        leaves(source.data[findings[0].row]).some((value) => type.compare(value, proof) === 0),
        name,
      ).toBe(true);
    }
  });
  await fc.assert(property, { seed, numRuns: 150, endOnFailure: true });
  expect([...planted].sort()).toEqual(Object.keys(PLANTS).sort());
});
