import { formatRange, formatValue } from "./format-value.js";
import type { Objection } from "./notebook.js";
import type { Observed } from "./observed.js";
import { compare, compareTotally, orderOf, type Scalar, type ValueType } from "./scalar.js";

export interface Bound {
  field: string;
  value: Scalar;
  /** The metadata says that some row holds this very value. */
  exact?: boolean | undefined;
  /** For a maximum: whether the format allows it as the shortened form of a greater value. */
  mayBeCutFrom?: (value: Scalar) => boolean;
}

export interface Bounds {
  min: Bound | undefined;
  max: Bound | undefined;
  /** NaN is a value like any other, and the greatest. Otherwise bounds leave it out. */
  nanSortsLast?: boolean;
  /** -0 lies below +0, whatever the type says. */
  zerosDiffer?: boolean;
}

/** Holds a claimed range against the values. A range that is wider than they are is sound. */
export function judgeBounds(bounds: Bounds, observed: Observed, type: ValueType): Objection[] {
  const objections = [
    judgeBound("min", bounds, observed, type),
    judgeBound("max", bounds, observed, type),
    judgeNans(bounds, observed, type),
  ];
  return objections
    .filter((objection) => objection !== undefined)
    .map((objection) => ({
      ...objection,
      claimed_range: formatRange(bounds.min?.value, bounds.max?.value, type),
      actual_range: formatRange(observed.min?.value, observed.max?.value, type),
    }));
}

function judgeBound(
  kind: "min" | "max",
  { [kind]: bound, nanSortsLast, zerosDiffer }: Bounds,
  observed: Observed,
  type: ValueType,
): Objection | undefined {
  const extreme = observed[kind];
  if (!bound || !extreme) return undefined;
  const objection = (message: string): Objection => ({
    kind,
    field: bound.field,
    message,
    claimed: formatValue(bound.value, type),
    actual: formatValue(extreme.value, type),
    row: extreme.row,
  });
  if (Number.isNaN(bound.value)) {
    if (nanSortsLast) return kind === "min" ? objection(`a value lies below ${bound.field}`) : undefined;
    // Under the total order a NaN bound means that there is nothing but NaN. Under the older one it means nothing.
    if (type.name === "float" && type.totalOrder) return objection(`${bound.field} says that every value is NaN`);
    return { ...objection(`${bound.field} is NaN, which readers must ignore`), hazard: "nan_bound" };
  }
  const order = (zerosDiffer ? compareTotally : orderOf(type))(extreme.value, bound.value);
  if (kind === "min" && order < 0) return objection(`a value lies below ${bound.field}`);
  if (order > 0 && bound.mayBeCutFrom?.(extreme.value)) {
    // Readers make up for a timestamp that was cut, and not for a string.
    if (type.name !== "text") return undefined;
    return { ...objection(`${bound.field} was cut short, and not raised`), hazard: "truncated_max" };
  }
  if (kind === "max" && order > 0) return objection(`a value lies above ${bound.field}`);
  if (bound.exact && compare(extreme.value, bound.value) !== 0) {
    return { ...objection(`${bound.field} is marked exact, but no row holds it`), hazard: "inexact_bound" };
  }
  return undefined;
}

function judgeNans({ min, max, nanSortsLast }: Bounds, observed: Observed, type: ValueType): Objection | undefined {
  const bound = nanSortsLast ? max : (max ?? min);
  if (observed.nans === 0 || !bound || Number.isNaN(bound.value)) return undefined;
  return {
    hazard: nanSortsLast ? undefined : "nan_outside_bounds",
    kind: max ? "max" : "min",
    field: bound.field,
    message: nanSortsLast ? `NaN, which sorts last, lies above ${bound.field}` : "NaN lies outside the bounds",
    claimed: formatValue(bound.value, type),
    actual: "NaN",
    row: observed.nanRow,
  };
}
