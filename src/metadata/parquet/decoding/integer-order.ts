import { BATCH, type Values } from "./values.js";

// Integers are copied to aligned memory and compared there, which takes a third of the time of a DataView's loads.
// Like the engines, this takes the machine for little-endian.

export type IntegerLayout = "int32" | "uint32" | "int64" | "uint64";

interface IntegerScan {
  /** In a signed order that is the values' own. Valid until the next scan. */
  integers: Int32Array | BigInt64Array;
  /** The first value from `from` on that lies outside the values `min` and `max`, or the count if none does. */
  nextOutside(from: number, min: number, max: number): number;
}

const SIGN_BIT = 1 << 31;
let words = new Int32Array(2 * BATCH);

export function scanOfIntegers(values: Values, layout: IntegerLayout): IntegerScan {
  const { count } = values;
  const wordsEach = layout === "int32" || layout === "uint32" ? 1 : 2;
  if (words.length < count * wordsEach) words = new Int32Array(count * wordsEach);
  if (values.positions) gather(values, wordsEach, words);
  else new Uint8Array(words.buffer).set(values.bytes.subarray(0, 4 * wordsEach * count));
  if (layout === "uint32" || layout === "uint64") flipSigns(count, wordsEach, words);

  if (wordsEach === 1)
    return { integers: words, nextOutside: (from, min, max) => outside32(words, from, count, min, max) };
  const integers = new BigInt64Array(words.buffer, 0, count);
  return { integers, nextOutside: (from, min, max) => outside64(integers, from, count, min, max) };
}

/** Only values that were picked from others do not lie side by side. */
function gather({ view, starts, count }: Values, wordsEach: number, target: Int32Array): void {
  for (let i = 0, to = 0; i < count; i++) {
    const start = starts[i] as number;
    target[to++] = view.getInt32(start, true);
    if (wordsEach === 2) target[to++] = view.getInt32(start + 4, true);
  }
}

function flipSigns(count: number, wordsEach: number, target: Int32Array): void {
  for (let at = wordsEach - 1; at < count * wordsEach; at += wordsEach) target[at] = (target[at] as number) ^ SIGN_BIT;
}

// V8 compiles a loop for the one class of array that it has seen, so each class has its own.

function outside32(integers: Int32Array, from: number, count: number, min: number, max: number): number {
  const least = integers[min] as number;
  const most = integers[max] as number;
  let i = from;
  while (i < count && (integers[i] as number) >= least && (integers[i] as number) <= most) i++;
  return i;
}

function outside64(integers: BigInt64Array, from: number, count: number, min: number, max: number): number {
  const least = integers[min] as bigint;
  const most = integers[max] as bigint;
  let i = from;
  while (i < count && (integers[i] as bigint) >= least && (integers[i] as bigint) <= most) i++;
  return i;
}
