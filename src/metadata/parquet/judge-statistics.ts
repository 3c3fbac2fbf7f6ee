import { type Bound, judgeBounds } from "../auditor/judge-bounds.js";
import type { Objection } from "../auditor/notebook.js";
import type { Observed } from "../auditor/observed.js";
import { boundOf } from "./decoding/scalar-of.js";
import type { ColumnType } from "./format/column-type.js";
import type { Statistics } from "./format/footer.js";

export interface StoredBound extends Omit<Bound, "value"> {
  bytes: Uint8Array | undefined;
}

/** Holds a pair of bounds, as Parquet stores them, against the values. */
export function judgeStoredBounds(
  min: StoredBound,
  max: StoredBound,
  observed: Observed,
  type: ColumnType,
): Objection[] {
  // Writers put anything in the bounds of a run of nulls.
  if (type.order === "none" || type.order === "unknown" || observed.nulls === observed.values) return [];
  const decode = ({ bytes, field, exact }: StoredBound): Bound | undefined =>
    bytes && { field, exact, value: boundOf(bytes, type) };
  const objections = judgeBounds({ min: decode(min), max: decode(max) }, observed, type.meaning);
  if (type.order === "defined") return objections;
  return objections.map((objection) => ({ hazard: "unordered_bounds", ...objection }));
}

export function judgeCurrentBounds(statistics: Statistics, observed: Observed, type: ColumnType): Objection[] {
  return judgeStoredBounds(
    { field: "min_value", bytes: statistics.min, exact: statistics.minIsExact },
    { field: "max_value", bytes: statistics.max, exact: statistics.maxIsExact },
    observed,
    type,
  );
}

/** Specified to be in signed order, but judged in the column's own, since that is how readers use them. */
export function judgeDeprecatedBounds(statistics: Statistics, observed: Observed, type: ColumnType): Objection[] {
  const unlessCopyOf = (current: Uint8Array | undefined, old: Uint8Array | undefined): Uint8Array | undefined =>
    current && old && Buffer.compare(current, old) === 0 ? undefined : old;
  return judgeStoredBounds(
    { field: "min (deprecated)", bytes: unlessCopyOf(statistics.min, statistics.deprecatedMin) },
    { field: "max (deprecated)", bytes: unlessCopyOf(statistics.max, statistics.deprecatedMax) },
    observed,
    type,
  );
}
