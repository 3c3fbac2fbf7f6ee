import { compareTotally, type Scalar } from "./scalar.js";

/** A value and a row that holds it, counted from the start of the row group. */
export interface Witness {
  value: Scalar;
  row: number;
}

/** What a run of one column's values really holds: a page, a column chunk or a file. */
export interface Observed {
  rows: number;
  /** Nulls included. Exceeds `rows` in a repeated column. */
  values: number;
  /** Every entry without a value, null and empty lists included. */
  nulls: number;
  /** Of `nulls`, the innermost lists that are empty. */
  emptyLists: number;
  /** Of `nulls`, those that are an element of the innermost list. All of them in a column without lists. */
  nullElements: number;
  /** Rows in which the column itself is null. For a list, the outermost one. */
  nullRows: number;
  nans: number;
  /** NaN is left out. */
  min: Witness | undefined;
  max: Witness | undefined;
  nullRow: number | undefined;
  nanRow: number | undefined;
}

export function nothingObserved(): Observed {
  return {
    rows: 0,
    values: 0,
    nulls: 0,
    emptyLists: 0,
    nullElements: 0,
    nullRows: 0,
    nans: 0,
    min: undefined,
    max: undefined,
    nullRow: undefined,
    nanRow: undefined,
  };
}

/** A column that is not stored, and has one value in every row. */
export function observeConstant(value: Scalar | null, rows: number): Observed {
  const counted = { ...nothingObserved(), rows, values: rows };
  if (rows === 0) return counted;
  if (value === null) return { ...counted, nulls: rows, nullElements: rows, nullRows: rows };
  return Number.isNaN(value)
    ? { ...counted, nans: rows }
    : { ...counted, min: { value, row: 0 }, max: { value, row: 0 } };
}

export function widen(observed: Observed, min: Witness | undefined, max: Witness | undefined): void {
  if (min && (!observed.min || compareTotally(min.value, observed.min.value) < 0)) observed.min = min;
  if (max && (!observed.max || compareTotally(max.value, observed.max.value) > 0)) observed.max = max;
}

/** Adds a run that follows those already in `total`. */
export function accumulate(total: Observed, next: Observed): void {
  total.rows += next.rows;
  total.values += next.values;
  total.nulls += next.nulls;
  total.emptyLists += next.emptyLists;
  total.nullElements += next.nullElements;
  total.nullRows += next.nullRows;
  total.nans += next.nans;
  total.nullRow ??= next.nullRow;
  total.nanRow ??= next.nanRow;
  widen(total, next.min, next.max);
}
