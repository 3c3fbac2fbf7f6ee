import { compare, type Scalar } from "../auditor/scalar.js";
import { boundOf, isBound } from "../parquet/decoding/scalar-of.js";
import type { ColumnType, Layout } from "../parquet/format/column-type.js";
import type { Chunk } from "../parquet/format/footer.js";

/** The deprecated bounds are in signed order, so they say nothing of these. */
const UNSIGNED = new Set<Layout>(["bytes", "big-endian", "uint32", "uint64"]);
const MIDDLE_BYTES = 4;

export interface Range {
  min: Scalar;
  max: Scalar;
}

/** The bounds that a reader may skip on. */
export function rangeOf({ statistics, values, encrypted }: Chunk, type: ColumnType): Range | "all_null" | "unknown" {
  if (encrypted) return "unknown";
  if ((statistics.nulls ?? 0) >= values) return "all_null";
  const isSigned = !UNSIGNED.has(type.layout);
  const low = statistics.min ?? (isSigned ? statistics.deprecatedMin : undefined);
  const high = statistics.max ?? (isSigned ? statistics.deprecatedMax : undefined);
  if (type.order !== "defined" || !low || !high || !isBound(low, type) || !isBound(high, type)) return "unknown";
  const [min, max] = [boundOf(low, type), boundOf(high, type)];
  return Number.isNaN(min) || Number.isNaN(max) || compare(min, max) > 0 ? "unknown" : { min, max };
}

/** A value about halfway through the range. */
export function middleOf({ min, max }: Range): Scalar {
  if (typeof min === "bigint") return (min + (max as bigint)) >> 1n;
  if (typeof min === "number") return min / 2 + (max as number) / 2 || 0;
  return middleOfBytes(min, max as Uint8Array);
}

function middleOfBytes(min: Uint8Array, max: Uint8Array): Uint8Array {
  let shared = 0;
  while (shared < min.length && min[shared] === max[shared]) shared++;
  const wordOf = (bytes: Uint8Array): number => {
    let word = 0;
    for (let at = shared; at < shared + MIDDLE_BYTES; at++) word = word * 256 + (bytes[at] ?? 0);
    return word;
  };
  const [low, high] = [wordOf(min), wordOf(max)];
  if (high - low < 2) return min;
  const middle = Buffer.allocUnsafe(shared + MIDDLE_BYTES);
  middle.set(min.subarray(0, shared));
  middle.writeUInt32BE(Math.floor((low + high) / 2), shared);
  return middle;
}
