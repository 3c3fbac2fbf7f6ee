/**
 * One value with no precision lost. Floats are numbers, whatever sorts bytewise is bytes, and the rest are bigints:
 * integers, booleans, unscaled decimals, days, and ticks of a time unit.
 */
export type Scalar = bigint | number | Uint8Array;

/** What a column's scalars mean, whichever format stores them. */
export type ValueType =
  | { name: "boolean" | "integer" | "date" | "text" | "binary" | "uuid" }
  | { name: "float"; bits: 16 | 32 | 64; totalOrder: boolean }
  | { name: "decimal"; scale: number }
  | { name: "time" | "timestamp"; fractionDigits: number; utc: boolean };

/** Orders two scalars of one type, neither of them NaN. The zeros are equal. */
export function compare(a: Scalar, b: Scalar): number {
  if (typeof a === "object") return Buffer.compare(a, b as Uint8Array);
  return a < (b as typeof a) ? -1 : Number(a > (b as typeof a));
}

/** Like `compare`, but -0 comes before +0. */
export function compareTotally(a: Scalar, b: Scalar): number {
  return compare(a, b) || Number(Object.is(b, -0)) - Number(Object.is(a, -0));
}

export function orderOf(type: ValueType): typeof compare {
  return type.name === "float" && type.totalOrder ? compareTotally : compare;
}

export function floorDivide(dividend: bigint, divisor: bigint): [quotient: bigint, remainder: bigint] {
  const remainder = ((dividend % divisor) + divisor) % divisor;
  return [(dividend - remainder) / divisor, remainder];
}
