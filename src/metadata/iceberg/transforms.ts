import { avalanche, rotate } from "../../core/checksum/murmur3.js";
import { calendarOf } from "../auditor/format-value.js";
import { floorDivide, type Scalar, type ValueType } from "../auditor/scalar.js";

const INTEGER: ValueType = { name: "integer" };

/** From a column's value to its partition's. */
export interface Transform {
  result: ValueType;
  apply(value: Scalar): Scalar;
  /** If so, the extremes of a file speak for all its values. */
  keepsOrder: boolean;
}

/** Undefined for one that is unknown, or does not fit the type. */
export function transformOf(declared: string, source: ValueType): Transform | undefined {
  const [, name, parameter] = /^(\w+)(?:\[([1-9]\d{0,9})\])?$/.exec(declared) ?? [];
  const width = Number(parameter);
  const ordered = (result: ValueType, apply: Transform["apply"]): Transform => ({ result, apply, keepsOrder: true });
  if (name === "identity") return ordered(source, (value) => value);
  if (source.name === "float" || source.name === "boolean") return undefined;
  if (name === "truncate" && width) return ordered(source, (value) => truncate(value, width, source));
  if (name === "bucket" && width) {
    return {
      result: INTEGER,
      apply: (value) => BigInt((murmur3(hashed(value, source)) & 0x7fffffff) % width),
      keepsOrder: false,
    };
  }
  if (source.name !== "date" && source.name !== "timestamp") return undefined;
  const ticksPerHour = "fractionDigits" in source ? 3600n * 10n ** BigInt(source.fractionDigits) : undefined;
  const days = (value: Scalar): bigint => floorDivide(value as bigint, ticksPerHour ? 24n * ticksPerHour : 1n)[0];
  if (name === "hour" && ticksPerHour)
    return ordered(INTEGER, (value) => floorDivide(value as bigint, ticksPerHour)[0]);
  if (name === "day") return ordered({ name: "date" }, days);
  if (name === "month") return ordered(INTEGER, (value) => months(days(value)));
  if (name === "year") return ordered(INTEGER, (value) => floorDivide(months(days(value)), 12n)[0]);
  return undefined;
}

/** Since January 1970. */
function months(days: bigint): bigint {
  const { year, date } = calendarOf(days);
  return BigInt(12 * (year - 1970) + date.getUTCMonth());
}

function truncate(value: Scalar, width: number, type: ValueType): Scalar {
  if (typeof value !== "object") return (value as bigint) - floorDivide(value as bigint, BigInt(width))[1];
  if (type.name !== "text") return value.subarray(0, width);
  let characters = 0;
  const end = value.findIndex((byte) => (byte & 0xc0) !== 0x80 && characters++ === width);
  return end < 0 ? value : value.subarray(0, end);
}

/** The bytes of Appendix B. */
function hashed(value: Scalar, type: ValueType): Uint8Array {
  if (typeof value === "object") return value;
  const integer = value as bigint;
  if (type.name === "decimal") {
    let length = 1;
    while (BigInt.asIntN(8 * length, integer) !== integer) length++;
    return Buffer.from(
      BigInt.asUintN(8 * length, integer)
        .toString(16)
        .padStart(2 * length, "0"),
      "hex",
    );
  }
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigInt64LE(
    type.name === "timestamp" && type.fractionDigits === 9 ? floorDivide(integer, 1000n)[0] : integer,
  );
  return bytes;
}

/** MurmurHash3 x86_32 with seed 0. */
function murmur3(bytes: Uint8Array): number {
  let hash = 0;
  for (let at = 0; at < bytes.length; at += 4) {
    let word = 0;
    for (let byte = 3; byte >= 0; byte--) word = (word << 8) | (bytes[at + byte] ?? 0);
    hash ^= Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
    if (at + 4 <= bytes.length) hash = (Math.imul(rotate(hash, 13), 5) + 0xe6546b64) | 0;
  }
  return avalanche(hash ^ bytes.length);
}
