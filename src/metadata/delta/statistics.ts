import { isRecord } from "../../core/json.js";
import type { Count, FileClaims } from "../auditor/file-claims.js";
import type { Bound } from "../auditor/judge-bounds.js";
import { parseNearest } from "../auditor/parse-value.js";
import type { Scalar, ValueType } from "../auditor/scalar.js";
import type { Column, Field } from "../tables/schema.js";

const MICROSECONDS_PER_MILLISECOND = 1000n;
/** What Spark has appended to a string that it cut, to put it above the rest. */
const TIE_BREAKER = /(?<![\ufffd\x7f\u{10ffff}])[\ufffd\x7f\u{10ffff}]+$/u;

/** Adds the claims of one copy of a file's statistics, which mirror the schema under its physical names. */
export function addStatistics(
  claims: FileClaims,
  copy: "stats" | "stats_parsed",
  stats: Record<string, unknown>,
  { columns, prefixLength }: { columns: Column[]; prefixLength: number },
): void {
  const countOf = (name: string, value: unknown): Count | undefined =>
    !isRecord(value) && /^\d+$/.test(String(value)) ? { field: `${copy}.${name}`, value: Number(value) } : undefined;
  const rows = countOf("numRecords", stats.numRecords);
  if (rows) claims.rows.push(rows);

  for (const column of columns) {
    const { type, kind, declared } = column.field;
    const boundOf = (name: string): Bound | undefined => {
      const stated = memberAt(stats[name], column.ancestry);
      // No reader skips on the bounds of a list or a map.
      if (stated === undefined || stated === null || kind !== "value") return undefined;
      const field = `${copy}.${name}`;
      const value = type && type.meaning.name !== "binary" ? parseNearest(String(stated), type.meaning) : undefined;
      if (value !== undefined) return { field, value };
      const message = `${field}: it cannot be read as a bound of the column's type, ${declared}`;
      claims.unchecked.push({ column: column.name, cause: "unsupported", message });
      return undefined;
    };
    const [min, max] = [boundOf("minValues"), boundOf("maxValues")];
    if (max && type) max.mayBeCutFrom = cutFrom(max.value, type.meaning, prefixLength);
    // Writers disagree on what the nulls of a list are, and readers use only "none" and "all".
    const isLoose = String(stats.tightBounds) === "false" || kind !== "value";
    const nulls = countOf("nullCount", memberAt(stats.nullCount, column.ancestry));
    const allNullAt = isLoose ? (rows?.value ?? -1) : undefined;
    if (min ?? max ?? nulls) claims.statistics.push({ column, min, max, nanSortsLast: true, nulls, allNullAt });
  }
}

export function memberAt(holder: unknown, [field, ...below]: Field[]): unknown {
  if (!field) return holder;
  if (!isRecord(holder)) return undefined;
  const [name = ""] = field.storedNames;
  const key = Object.hasOwn(holder, name)
    ? name
    : Object.keys(holder).find((one) => one.toLowerCase() === name.toLowerCase());
  return key === undefined ? undefined : memberAt(holder[key], below);
}

/** The protocol lets a timestamp be cut down to its millisecond, and a string at a fixed length. */
function cutFrom(max: Scalar, type: ValueType, prefixLength: number): Bound["mayBeCutFrom"] {
  if (type.name === "timestamp" && (max as bigint) % MICROSECONDS_PER_MILLISECOND === 0n) {
    return (value) => (value as bigint) - (max as bigint) < MICROSECONDS_PER_MILLISECOND;
  }
  if (type.name !== "text") return undefined;
  return (value) => {
    const prefix = Buffer.from(
      Buffer.from(max as Uint8Array)
        .toString()
        .replace(TIE_BREAKER, ""),
    );
    return prefix.length >= prefixLength && prefix.equals((value as Uint8Array).subarray(0, prefix.length));
  };
}
