import type { Scalar } from "../../auditor/scalar.js";
import { corrupt } from "../../auditor/unreadable.js";
import type { ColumnType, Layout } from "../format/column-type.js";
import { viewOf } from "../format/cursor.js";

const JULIAN_DAY_OF_1970 = 2_440_588;
const NANOSECONDS_PER_DAY = 86_400_000_000_000n;

/** The value whose plain encoding lies between `start` and `end`. It shares no memory with `view`. */
export function scalarOf(layout: Layout, view: DataView, start: number, end: number): Scalar {
  switch (layout) {
    case "boolean":
      return BigInt(view.getUint8(start) & 1);
    case "int32":
      return BigInt(view.getInt32(start, true));
    case "uint32":
      return BigInt(view.getUint32(start, true));
    case "int64":
      return view.getBigInt64(start, true);
    case "uint64":
      return view.getBigUint64(start, true);
    case "int96":
      return (
        BigInt(view.getInt32(start + 8, true) - JULIAN_DAY_OF_1970) * NANOSECONDS_PER_DAY +
        view.getBigInt64(start, true)
      );
    case "float16":
      return float16(view.getUint16(start, true));
    case "float32":
      return view.getFloat32(start, true);
    case "float64":
      return view.getFloat64(start, true);
    case "bytes":
      return new Uint8Array(view.buffer, view.byteOffset + start, end - start).slice();
    case "big-endian": {
      const hex = Buffer.from(view.buffer, view.byteOffset + start, end - start).toString("hex");
      return BigInt.asIntN(hex.length * 4, BigInt(`0x0${hex}`));
    }
  }
}

/** Only a byte array's bounds vary in length. Some writers store a decimal zero as no bytes at all. */
export function isBound(bytes: Uint8Array, { layout, width }: ColumnType): boolean {
  return layout === "bytes" || layout === "big-endian" || bytes.length === width;
}

/** A bound from the footer or the page index. */
export function boundOf(bytes: Uint8Array, type: ColumnType): Scalar {
  if (!isBound(bytes, type)) throw corrupt(`a bound of ${bytes.length} bytes is no value of the column's type`);
  return type.layout === "bytes" ? bytes : scalarOf(type.layout, viewOf(bytes), 0, bytes.length);
}

export function float16(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction === 0 ? sign * Infinity : Number.NaN;
  return sign * (exponent === 0 ? fraction * 2 : (fraction + 1024) * (1 << exponent)) * 2 ** -25;
}
