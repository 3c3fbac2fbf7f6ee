import type { Ordering } from "../../../core/advice.js";

const MOST_COLUMNS = 4;
/** Compound sorts and Z-orders are made from this many of the commonest columns. */
const MOST_COMBINED = 3;
const COMMON_SHARE = 0.05;

/** DuckDB writes row groups in whole vectors. */
const VECTOR_ROWS = 2048;
const GROUP_ROWS = [2 ** 13, 2 ** 15, 2 ** 17, 2 ** 19];
/** With this, a group of the usual size is still one vector of the sample. */
const THINNEST_SAMPLE = 64;
/** Tiny groups cost time that bytes do not show, so only a table that fills fewer than this many of the next size gets them. */
const FEW_GROUPS = 16;

/** `filtered` is by share, commonest first. Delta's OPTIMIZE can do no compound sort. */
export function orderingsFor(filtered: { name: string; share: number }[], compound: boolean): Ordering[] {
  const common = filtered
    .filter(({ share }) => share >= COMMON_SHARE)
    .slice(0, MOST_COLUMNS)
    .map(({ name }) => name);
  const combined = common.slice(0, MOST_COMBINED);
  const pairs = combined.flatMap((first, index) => combined.slice(index + 1).map((second) => [first, second]));
  const triple = combined.length === 3 ? [combined] : [];
  const compounds = compound ? [...pairs, ...pairs.map((pair) => pair.toReversed()), ...triple] : [];
  const as = (kind: Ordering["kind"], lists: string[][]): Ordering[] => lists.map((columns) => ({ kind, columns }));
  return [
    ...as(
      "sort",
      common.map((name) => [name]),
    ),
    ...as("z_order", [...pairs, ...triple]),
    ...as("sort", compounds),
  ];
}

/** One row in this many is sampled. A power of two, so that every size of group divides by it. */
export function strideFor(rows: number, sampleRows: number): number {
  return Math.min(THINNEST_SAMPLE, 2 ** Math.max(0, Math.ceil(Math.log2(rows / sampleRows))));
}

/** Smallest first, up to the first that holds a whole partition. */
export function groupSizesFor(rows: number, partitionRows: number, stride: number): number[] {
  const smallest = Math.max(VECTOR_ROWS * stride, rows < FEW_GROUPS * 2 ** 13 ? 0 : 2 ** 13);
  const sizes = [smallest, ...GROUP_ROWS.filter((size) => size > smallest)];
  return sizes.filter((_, at) => (sizes[at - 1] ?? 0) < partitionRows);
}
