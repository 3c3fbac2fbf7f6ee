import type { Scalar, ValueType } from "./scalar.js";

const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;
const TIME = /^(\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?$/;
const TIMESTAMP = /^([+-]?\d{4,6})(-\d\d-\d\d)(?:[T ]([\d:.]+) ?(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?)?$/;
const BOOLEANS = new Map(Object.entries({ true: 1n, false: 0n, 1: 1n, 0: 0n }));

/** Reads a value as writers spell it. Undefined when the text is no exact value of the type. */
export function parseValue(text: string, type: ValueType): Scalar | undefined {
  switch (type.name) {
    case "text":
      return Buffer.from(text);
    case "binary":
      return parseBlob(text);
    case "uuid":
      return /^[\da-f]{32}$/i.test(text.replaceAll("-", "")) ? Buffer.from(text.replaceAll("-", ""), "hex") : undefined;
    case "boolean":
      return BOOLEANS.get(text.toLowerCase());
    case "integer":
      return parseScaled(text, 0);
    case "decimal":
      return parseScaled(text, type.scale);
    case "float":
      return parseFloatOfWidth(text, type.bits);
    case "date": {
      const seconds = parseTimestamp(text, 0);
      return seconds !== undefined && seconds % 86_400n === 0n ? seconds / 86_400n : undefined;
    }
    case "time":
      return parseTime(text, type.fractionDigits);
    case "timestamp":
      return parseTimestamp(text, type.fractionDigits);
  }
}

/** Like `parseValue`, but a decimal that went through a float is rounded to its scale, as its readers do. */
export function parseNearest(text: string, type: ValueType): Scalar | undefined {
  return type.name === "decimal" ? parseScaled(text, type.scale, true) : parseValue(text, type);
}

export function namesTimeZone(timestamp: string): boolean {
  return /:[\d.]+ ?(Z|UTC|[+-][\d:]+)$/.test(timestamp);
}

/** DuckDB spells an unprintable byte as `\xFF`. */
function parseBlob(text: string): Uint8Array {
  const parts = text.split(/\\x([\dA-F]{2})/);
  return Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 === 0 ? "utf8" : "hex")));
}

function parseScaled(text: string, scale: number, rounds = false): bigint | undefined {
  const match = NUMBER.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  const digits = BigInt(`${sign}${whole}${fraction}`);
  const shift = scale + Number(exponent) - fraction.length;
  const factor = 10n ** BigInt(Math.abs(shift));
  if (shift >= 0) return digits * factor;
  if (rounds) return (digits + (digits < 0n ? -factor : factor) / 2n) / factor;
  return digits % factor === 0n ? digits / factor : undefined;
}

function parseFloatOfWidth(text: string, bits: number): number | undefined {
  if (/^[+-]?nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (!NUMBER.test(text)) return undefined;
  const value = Number(text);
  if (bits !== 16) return bits === 32 ? Math.fround(value) : value;
  const step = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), -14) - 10);
  return Math.round(value / step) * step;
}

function parseTime(text: string, fractionDigits: number): bigint | undefined {
  const match = TIME.exec(text);
  const ticks = match ? parseScaled(match[3] ?? "0", fractionDigits) : undefined;
  if (!match || ticks === undefined) return undefined;
  return BigInt(Number(match[1]) * 3600 + Number(match[2]) * 60) * 10n ** BigInt(fractionDigits) + ticks;
}

function parseTimestamp(text: string, fractionDigits: number): bigint | undefined {
  const [, year = "", day, time = "00:00", sign, hours = "0", minutes = "0"] = TIMESTAMP.exec(text) ?? [];
  const fullYear = `${year.startsWith("-") ? "-" : "+"}${year.replace(/^[+-]/, "").padStart(6, "0")}`;
  const midnight = day === undefined ? Number.NaN : Date.parse(`${fullYear}${day}T00:00:00Z`) / 1000;
  const ticks = parseTime(time, fractionDigits);
  if (Number.isNaN(midnight) || ticks === undefined) return undefined;
  const offset = (Number(hours) * 3600 + Number(minutes) * 60) * (sign === "-" ? -1 : 1);
  return BigInt(midnight - offset) * 10n ** BigInt(fractionDigits) + ticks;
}
