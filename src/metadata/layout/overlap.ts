import { compare, type Scalar } from "../auditor/scalar.js";
import type { Column } from "./footers.js";
import { middleOf, type Range } from "./range.js";

/** A range stands out when it spans this many times as many groups as the median range. */
const WIDENED_FACTOR = 4;

export interface Overlap {
  /** How many of the groups that have bounds a lookup reads, on average. */
  depth: number;
  bounded: number;
  /** The groups that have values and no bounds, which every lookup reads. */
  unbounded: number;
  typical: number;
  /** Widest first. */
  widened: { group: number; range: Range; spans: number }[];
}

/**
 * Looks up the middle of every group's range. Width is counted in groups and not in the column's units, so the sparse
 * tail of a sorted column does not stand out, and one late row does.
 */
export function overlapOf({ ranges }: Column): Overlap {
  const bounded: Overlap["widened"] = [];
  let unbounded = 0;
  for (const [group, range] of ranges.entries()) {
    if (typeof range === "object") bounded.push({ group, range, spans: 0 });
    else if (range === "unknown") unbounded++;
  }
  const middles = bounded.map(({ range }) => middleOf(range)).sort(compare);
  let hits = 0;
  for (const entry of bounded) {
    const { min, max } = entry.range;
    hits += rankOf(middles, max, "last") - rankOf(middles, min, "first");
    // A run of groups that all hold one value is as narrow as can be, so ties at either end do not count.
    entry.spans = Math.max(1, rankOf(middles, max, "first") - rankOf(middles, min, "last"));
  }
  const typical = Uint32Array.from(bounded, ({ spans }) => spans).sort()[(bounded.length - 1) >> 1] ?? 1;
  const widened = bounded.filter(({ spans }) => spans >= WIDENED_FACTOR * typical).sort((a, b) => b.spans - a.spans);
  return { depth: hits / (bounded.length || 1), bounded: bounded.length, unbounded, typical, widened };
}

/** Where `value` would go among the sorted values: before or after those that equal it. */
export function rankOf(sorted: Scalar[], value: Scalar, among: "first" | "last"): number {
  const limit = among === "first" ? 0 : 1;
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compare(sorted[middle] as Scalar, value) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
