import type { Layout } from "../format/column-type.js";
import { compareBytes, sharedWordBytes, sortKey } from "./byte-order.js";
import { type IntegerLayout, scanOfIntegers } from "./integer-order.js";
import { float16 } from "./scalar-of.js";
import type { Values } from "./values.js";

// Every value of every file passes through one of these loops, so they compare in place and allocate nothing.

/** Indices into a batch. `min` and `max` are -1 when it holds nothing but NaN. */
export interface Extremes {
  min: number;
  max: number;
  nans: number;
  firstNan: number;
}

/** Made before a loop, not after it: V8 compiles a long loop while it runs, and would bail out at its end every time. */
function startAt(index: number): Extremes {
  return { min: index, max: index, nans: 0, firstNan: -1 };
}

/** The batch must not be empty. */
export function extremesOf(values: Values, layout: Layout): Extremes {
  switch (layout) {
    case "int32":
    case "uint32":
    case "int64":
    case "uint64":
      return ofIntegers(values, layout);
    case "float16":
      return ofFloats(values, 2);
    case "float32":
      return ofFloats(values, 4);
    case "float64":
      return ofFloats(values, 8);
    case "boolean":
    case "bytes":
      return ofBytes(values);
    case "big-endian":
      return byComparing(values, compareBigEndian);
    case "int96":
      return byComparing(values, compareInt96);
  }
}

function ofFloats({ view, starts, count }: Values, width: number): Extremes {
  const found = startAt(-1);
  let least = Infinity;
  let most = -Infinity;
  for (let i = 0; i < count; i++) {
    const start = starts[i] as number;
    let value: number;
    if (width === 8) value = view.getFloat64(start, true);
    else value = width === 4 ? view.getFloat32(start, true) : float16(view.getUint16(start, true));
    if (value > least && value < most) continue;
    if (Number.isNaN(value)) {
      if (found.nans++ === 0) found.firstNan = i;
      continue;
    }
    // Reciprocals tell -0 from +0.
    if (found.min < 0 || value < least || (value === 0 && least === 0 && 1 / value < 1 / least)) {
      least = value;
      found.min = i;
    }
    if (found.max < 0 || value > most || (value === 0 && most === 0 && 1 / value > 1 / most)) {
      most = value;
      found.max = i;
    }
  }
  return found;
}

function ofIntegers(values: Values, layout: IntegerLayout): Extremes {
  const { integers, nextOutside } = scanOfIntegers(values, layout);
  const isAbove = (a: number, b: number): boolean => (integers[a] as number) > (integers[b] as number);
  return byLeaps(values.count, isAbove, nextOutside);
}

function ofBytes(values: Values): Extremes {
  const isAbove = (a: number, b: number): boolean => compareBytes(values, a, b) > 0;
  return byLeaps(values.count, isAbove, (from, min, max) => nextBytesOutside(values, from, min, max));
}

/** Most values lie inside the range so far. A loop that only looks for the next one outside it is the fastest there is. */
function byLeaps(
  count: number,
  isAbove: (a: number, b: number) => boolean,
  nextOutside: (from: number, min: number, max: number) => number,
): Extremes {
  const found = startAt(0);
  // With the last value first, a sorted batch does not move a bound at every step.
  const last = count - 1;
  if (isAbove(last, 0)) found.max = last;
  if (isAbove(0, last)) found.min = last;
  for (let i = nextOutside(1, found.min, found.max); i < count; i = nextOutside(i + 1, found.min, found.max)) {
    if (isAbove(i, found.max)) found.max = i;
    else found.min = i;
  }
  return found;
}

/** The first value from `from` on that lies outside `min` and `max`, or the count. One key rules out most. */
function nextBytesOutside(values: Values, from: number, min: number, max: number): number {
  const shared = sharedWordBytes(values, min, max);
  const least = sortKey(values, min, min, shared);
  const most = sortKey(values, max, min, shared);
  const { count } = values;
  for (let i = from; i < count; i++) {
    const key = sortKey(values, i, min, shared);
    if (key >= most && compareBytes(values, i, max) > 0) return i;
    if (key <= least && compareBytes(values, i, min) < 0) return i;
  }
  return count;
}

function byComparing(values: Values, compare: (values: Values, a: number, b: number) => number): Extremes {
  const found = startAt(0);
  for (let i = 1; i < values.count; i++) {
    if (compare(values, i, found.max) > 0) found.max = i;
    else if (compare(values, i, found.min) < 0) found.min = i;
  }
  return found;
}

/** Two's complement integers of any length. */
function compareBigEndian(values: Values, a: number, b: number): number {
  const { bytes, starts, ends } = values;
  const lengthA = (ends[a] as number) - (starts[a] as number);
  const lengthB = (ends[b] as number) - (starts[b] as number);
  const signA = lengthA === 0 ? 0 : (bytes[starts[a] as number] as number) >> 7;
  const signB = lengthB === 0 ? 0 : (bytes[starts[b] as number] as number) >> 7;
  if (signA !== signB) return signB - signA;
  if (lengthA === lengthB) return compareBytes(values, a, b);
  for (let fromEnd = Math.max(lengthA, lengthB); fromEnd > 0; fromEnd--) {
    const byteA = fromEnd > lengthA ? signA * 255 : (bytes[(ends[a] as number) - fromEnd] as number);
    const byteB = fromEnd > lengthB ? signB * 255 : (bytes[(ends[b] as number) - fromEnd] as number);
    if (byteA !== byteB) return byteA - byteB;
  }
  return 0;
}

/** The day, then the two halves of the nanoseconds within it. */
function compareInt96({ view, starts }: Values, a: number, b: number): number {
  const startA = starts[a] as number;
  const startB = starts[b] as number;
  return (
    view.getInt32(startA + 8, true) - view.getInt32(startB + 8, true) ||
    view.getInt32(startA + 4, true) - view.getInt32(startB + 4, true) ||
    view.getUint32(startA, true) - view.getUint32(startB, true)
  );
}
