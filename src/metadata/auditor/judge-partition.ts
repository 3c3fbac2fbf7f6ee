import { isUtf8 } from "node:buffer";
import { formatValue } from "./format-value.js";
import type { Objection } from "./notebook.js";
import type { Observed, Witness } from "./observed.js";
import { namesTimeZone, parseValue } from "./parse-value.js";
import { compare, type Scalar, type ValueType } from "./scalar.js";
import { Unreadable } from "./unreadable.js";

/** Says that one column has the same value in every row of a file. */
export interface PartitionClaim {
  column: string;
  /** Where it stands, if not in a folder's name. */
  field?: string;
  /** The value as it is written. */
  text: string;
  /** What that may stand for, since writers escape differently. */
  readings: (string | null)[];
}

export function judgePartition(claim: PartitionClaim, observed: Observed, type: ValueType): Objection[] {
  const allowed = claim.readings.flatMap((text) => (text === null ? [] : (parseValue(text, type) ?? [])));
  const allowsNull = claim.readings.includes(null);
  const objection = (actual: string, row: number | undefined): Objection[] =>
    misfiled(claim.field ?? "folder name", claim.text, actual, row);

  if (observed.nulls > 0 && !allowsNull) return objection("NULL", observed.nullRow);
  // pandas treats NaN as null.
  if (observed.nans > 0 && !allowsNull && !allowed.some(Number.isNaN)) return objection("NaN", observed.nanRow);
  const { min, max } = observed;
  if (!min || !max) return [];
  const fits = ({ value }: Witness): boolean => allowed.some((one) => !Number.isNaN(one) && compare(one, value) === 0);
  const isConstant = compare(min.value, max.value) === 0;
  const stray = [min, max].find((witness) => !fits(witness)) ?? (isConstant ? undefined : max);
  if (!stray) return [];

  if (allowed.length === 0 && !allowsNull) {
    throw new Unreadable("unsupported", `it cannot be read as a value of the column's type, ${type.name}`);
  }
  if (isConstant && mayBeLocalTime(claim, allowed[0], stray.value, type)) {
    throw new Unreadable("unsupported", "it names no time zone, and matches the values only in one other than UTC");
  }
  if (isConstant && type.name === "binary" && !isUtf8(stray.value as Uint8Array)) {
    throw new Unreadable("unsupported", "writers do not agree on how to spell bytes that are not text");
  }
  return objection(formatValue(stray.value, type), stray.row);
}

/** Says that every row of a file has a value that `admits` accepts, or else, if `text` is null, has none. */
export interface MembershipClaim {
  field: string;
  text: string | null;
  admits(value: Scalar): boolean;
}

/** `stray` is a value between the extremes that was found not to be admitted. */
export function judgeMembership(
  { field, text, admits }: MembershipClaim,
  { nulls, nullRow, nans, nanRow, min, max }: Observed,
  stray: Witness | undefined,
  type: ValueType,
): Objection[] {
  const claimed = text ?? "NULL";
  if (nulls > 0 && text !== null) return misfiled(field, claimed, "NULL", nullRow);
  if (nans > 0 && !admits(Number.NaN)) return misfiled(field, claimed, "NaN", nanRow);
  const witness = [min, max, stray].find((one) => one && !admits(one.value));
  return witness ? misfiled(field, claimed, formatValue(witness.value, type), witness.row) : [];
}

function misfiled(field: string, claimed: string, actual: string, row: number | undefined): Objection[] {
  return [{ kind: "partition", field, message: "a row does not belong in its partition", claimed, actual, row }];
}

/** Spark and Hive spell an instant in the time zone of the job that wrote it, and do not record which that was. */
function mayBeLocalTime(claim: PartitionClaim, claimed: Scalar | undefined, actual: Scalar, type: ValueType): boolean {
  if (type.name !== "timestamp" || !type.utc || typeof claimed !== "bigint" || typeof actual !== "bigint") return false;
  if (claim.readings.some((text) => text !== null && namesTimeZone(text))) return false;
  const quarterHour = 900n * 10n ** BigInt(type.fractionDigits);
  const offset = claimed - actual;
  return offset % quarterHour === 0n && offset >= -48n * quarterHour && offset <= 56n * quarterHour;
}
