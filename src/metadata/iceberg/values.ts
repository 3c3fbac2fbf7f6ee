import { converter } from "../auditor/convert-value.js";
import type { Bound, Bounds } from "../auditor/judge-bounds.js";
import { parseValue } from "../auditor/parse-value.js";
import type { Scalar, ValueType } from "../auditor/scalar.js";
import { corrupt } from "../auditor/unreadable.js";
import { scalarOf } from "../parquet/decoding/scalar-of.js";
import { viewOf } from "../parquet/format/cursor.js";

type Stored = [field: string, bytes: Uint8Array | null | undefined];

export function boundsOf(lower: Stored, upper: Stored, type: ValueType): Bounds {
  const boundOf = ([field, bytes]: Stored): Bound | undefined =>
    bytes ? { field, value: decodeValue(bytes, type) } : undefined;
  return { min: boundOf(lower), max: boundOf(upper), zerosDiffer: true };
}

/** Appendix D's binary form. A bound that is older than its column's promotion is told by its length. */
function decodeValue(bytes: Uint8Array, type: ValueType): Scalar {
  const read = (layout: Parameters<typeof scalarOf>[0]): Scalar => scalarOf(layout, viewOf(bytes), 0, bytes.length);
  if (type.name === "text" || type.name === "binary" || type.name === "uuid") return bytes;
  if (type.name === "decimal") return read("big-endian");
  if (type.name === "boolean") return BigInt(bytes.some((byte) => byte !== 0));
  if (bytes.length === 8) return read(type.name === "float" ? "float64" : "int64");
  if (bytes.length !== 4) throw corrupt(`a bound of ${bytes.length} bytes is no value of the column's type`);
  if (type.name === "timestamp") return converter({ name: "date" }, type)(read("int32"));
  return read(type.name === "float" ? "float32" : "int32");
}

/** A member of a partition tuple, as Avro gave it. */
export function tupleValue(value: unknown, type: ValueType): Scalar | null {
  if (value === null || value === undefined) return null;
  const scalar =
    value instanceof Uint8Array
      ? decodeValue(value, type)
      : typeof value === "string"
        ? parseValue(value, type)
        : numberOf(value, type);
  if (scalar === undefined) throw corrupt("a partition value is not of its field's type");
  return scalar;
}

function numberOf(value: unknown, { name }: ValueType): Scalar | undefined {
  if (typeof value === "object" || name === "text" || name === "binary" || name === "uuid") return undefined;
  if (name === "float") return Number(value);
  return Number.isInteger(Number(value)) ? BigInt(value as number) : undefined;
}
