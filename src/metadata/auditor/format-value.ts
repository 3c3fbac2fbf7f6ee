import { isUtf8 } from "node:buffer";
import type { ValueRange } from "../../core/finding.js";
import { floorDivide, type Scalar, type ValueType } from "./scalar.js";

const LONGEST_SHOWN = 256;
const DAYS_IN_400_YEARS = 146_097n;

export function formatValue(value: Scalar, type: ValueType): string {
  if (typeof value === "object") return formatBytes(Buffer.from(value.buffer, value.byteOffset, value.length), type);
  if (typeof value === "number") return formatFloat(value, type);
  switch (type.name) {
    case "boolean":
      return String(value !== 0n);
    case "decimal":
      return formatDecimal(value, type.scale);
    case "date":
      return formatDate(value);
    case "time":
      return formatTime(value, type.fractionDigits);
    case "timestamp": {
      const [days, ticks] = floorDivide(value, 86_400n * 10n ** BigInt(type.fractionDigits));
      return `${formatDate(days)}T${formatTime(ticks, type.fractionDigits)}${type.utc ? "Z" : ""}`;
    }
    default:
      return String(value);
  }
}

export function formatRange(min: Scalar | undefined, max: Scalar | undefined, type: ValueType): ValueRange {
  return {
    min: min === undefined ? null : formatValue(min, type),
    max: max === undefined ? null : formatValue(max, type),
  };
}

function formatBytes(bytes: Buffer, type: ValueType): string {
  if (type.name === "uuid" && bytes.length === 16) {
    return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  }
  const shown = bytes.subarray(0, LONGEST_SHOWN);
  // Postgres, where findings are stored, has no NUL in its text.
  const isText = type.name === "text" && isUtf8(bytes) && !shown.includes(0);
  const text = isText ? shown.toString() : `0x${shown.toString("hex")}`;
  return shown.length < bytes.length ? `${text}… (${bytes.length} bytes)` : text;
}

function formatFloat(value: number, type: ValueType): string {
  if (Object.is(value, -0)) return "-0";
  if (type.name === "float" && type.bits === 32) {
    for (let digits = 1; digits <= 9; digits++) {
      const shorter = Number(value.toPrecision(digits));
      if (Math.fround(shorter) === value) return String(shorter);
    }
  }
  return String(value);
}

function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  if (unscaled < 0n) return `-${formatDecimal(-unscaled, scale)}`;
  const digits = String(unscaled).padStart(scale + 1, "0");
  return `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** `date` has the month and day. The calendar repeats every 400 years, which carries Date past its own range. */
export function calendarOf(days: bigint): { year: number; date: Date } {
  const [cycles, day] = floorDivide(days, DAYS_IN_400_YEARS);
  const date = new Date(Number(day) * 86_400_000);
  return { year: date.getUTCFullYear() + 400 * Number(cycles), date };
}

function formatDate(days: bigint): string {
  const { year, date } = calendarOf(days);
  return `${year < 0 ? "-" : ""}${String(Math.abs(year)).padStart(4, "0")}${date.toISOString().slice(4, 10)}`;
}

function formatTime(ticks: bigint, fractionDigits: number): string {
  if (ticks < 0n) return `-${formatTime(-ticks, fractionDigits)}`;
  const [seconds, fraction] = floorDivide(ticks, 10n ** BigInt(fractionDigits));
  const clock = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n].map((part) => String(part).padStart(2, "0"));
  return `${clock.join(":")}.${String(fraction).padStart(fractionDigits, "0")}`;
}
