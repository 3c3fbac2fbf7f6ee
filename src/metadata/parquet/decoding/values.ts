import { viewOf } from "../format/cursor.js";

/** Pages are decoded this many entries at a time, so that memory does not depend on the count that a page states. */
export const BATCH = 32_768;

/**
 * A batch of non-null values in their plain encoding, left where they lie: value `i` is `bytes[starts[i]..ends[i]]`.
 * Decoders share their arrays, so a batch is valid only until the next is read.
 */
export class Values {
  readonly view: DataView;
  count = 0;

  constructor(
    readonly bytes: Uint8Array,
    readonly starts: Int32Array,
    readonly ends: Int32Array,
    /** Where each value stands in the batch as it was stored. Undefined unless repeats were left out. */
    readonly positions: Int32Array | undefined = undefined,
  ) {
    this.view = viewOf(bytes);
  }

  first(count: number): this {
    this.count = count;
    return this;
  }
}

/** Gives the next `count` values of a page, at most a batch. */
export type ValueReader = (count: number) => Values;

export const sharedStarts = new Int32Array(BATCH);
export const sharedEnds = new Int32Array(BATCH);

const strides = new Map<number, [starts: Int32Array, ends: Int32Array]>();

/** Values that lie side by side, each of `width` bytes. */
export function fixedWidthValues(bytes: Uint8Array, width: number, count: number): Values {
  let stride = strides.get(width);
  if (!stride || stride[1].length < count) {
    const offsets = new Int32Array(Math.max(BATCH, Math.ceil(count * 1.25)) + 1);
    for (let i = 0; i < offsets.length; i++) offsets[i] = i * width;
    stride = [offsets, offsets.subarray(1)];
    strides.set(width, stride);
  }
  return new Values(bytes, stride[0], stride[1]).first(count);
}
