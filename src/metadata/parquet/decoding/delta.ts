import { corrupt } from "../../auditor/unreadable.js";
import { Cursor, EndOfBytes, viewOf } from "../format/cursor.js";
import { bitsAt } from "./bit-packing.js";
import { BATCH, fixedWidthValues, type ValueReader } from "./values.js";

/** A 64-bit integer in two halves. BigInt arithmetic would allocate for every value. */
interface Halves {
  low: number;
  high: number;
}

function readZigzag64(cursor: Cursor): Halves {
  let low = 0;
  let high = 0;
  for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
    if (shift > 63) throw corrupt("an integer is longer than 64 bits");
    byte = cursor.byte();
    if (shift < 32) low |= (byte & 127) << shift;
    if (shift >= 28) high |= shift === 28 ? (byte & 127) >>> 4 : (byte & 127) << (shift - 32);
  }
  const sign = -(low & 1);
  return { low: ((low >>> 1) | (high << 31)) ^ sign, high: (high >>> 1) ^ sign };
}

/** 1 if the sum of two unsigned halves overflows. */
const carryOf = (a: number, b: number): number => ((a & b) | ((a | b) & ~(a + b))) >>> 31;

const integerBytes = new Uint8Array(BATCH * 8);
export const words = new Int32Array(integerBytes.buffer);

/** DELTA_BINARY_PACKED: blocks of miniblocks, each of bit-packed differences from the block's smallest. */
export class DeltaReader {
  private readonly cursor: Cursor;
  private readonly view: DataView;
  private readonly size: number;
  private readonly miniblocks: number;
  private readonly miniblockSize: number;
  private unread: number;
  private readonly last: Halves;
  private minDelta: Halves = { low: 0, high: 0 };
  private widthsOffset = 0;
  private nextMiniblock: number;
  // The first value stands in the header. It is read as a miniblock of one difference, which is zero.
  private leftInMiniblock = 1;
  private width = 0;
  private base = 0;
  private bit = 0;

  constructor(bytes: Uint8Array) {
    this.cursor = new Cursor(bytes);
    this.view = viewOf(bytes);
    this.size = bytes.length;
    const blockSize = this.cursor.varint();
    this.nextMiniblock = this.miniblocks = this.cursor.varint();
    this.miniblockSize = blockSize / this.miniblocks;
    if (!(blockSize > 0 && blockSize <= 2 ** 24 && this.miniblockSize % 8 === 0)) {
      throw corrupt("a delta block has an impossible size");
    }
    this.unread = this.cursor.varint();
    this.last = readZigzag64(this.cursor);
  }

  /** Skips all the integers, and returns the bytes that follow them. */
  rest(): Uint8Array {
    for (let left = this.unread - 1; left > 0; left -= this.miniblockSize) this.startMiniblock();
    return this.cursor.rest();
  }

  /** Fills `words` with integers of `size` bytes, 4 or 8. */
  read(size: number, count: number): void {
    if (count > this.unread) throw new EndOfBytes();
    this.unread -= count;
    for (let filled = 0; filled < count; ) {
      if (this.leftInMiniblock === 0) this.startMiniblock();
      const length = Math.min(this.leftInMiniblock, count - filled);
      if (size === 4) this.sum32Bits(filled, filled + length);
      else if (this.staysInLowHalf(length)) this.sumLowHalves(filled, filled + length);
      else this.sum64Bits(filled, filled + length);
      this.bit += length * this.width;
      this.leftInMiniblock -= length;
      filled += length;
    }
  }

  private sum32Bits(from: number, to: number): void {
    const { view, size, base, width } = this;
    const lowWidth = Math.min(width, 32);
    const least = this.minDelta.low;
    let { low } = this.last;
    for (let i = from, bit = this.bit; i < to; i++, bit += width) {
      low = (low + least + bitsAt(view, size, base, bit, lowWidth)) | 0;
      words[i] = low;
    }
    this.last.low = low;
  }

  /** Whether the next differences are small and not negative, cannot carry, and can each be had from one load. */
  private staysInLowHalf(count: number): boolean {
    const { width, minDelta, last } = this;
    if (width > 25 || minDelta.high !== 0 || this.base + ((this.bit + count * width) >> 3) + 4 > this.size)
      return false;
    return (last.low >>> 0) + count * ((minDelta.low >>> 0) + (1 << width)) < 2 ** 32;
  }

  private sumLowHalves(from: number, to: number): void {
    const { view, base, width } = this;
    const mask = ~(-1 << width);
    const least = this.minDelta.low | 0;
    const high = this.last.high | 0;
    let low = this.last.low | 0;
    for (let i = from, bit = this.bit; i < to; i++, bit = (bit + width) | 0) {
      low = (low + least + ((view.getInt32((base + (bit >> 3)) | 0, true) >> (bit & 7)) & mask)) | 0;
      words[i << 1] = low;
      words[(i << 1) | 1] = high;
    }
    this.last.low = low;
  }

  private sum64Bits(from: number, to: number): void {
    const { view, size, base, width } = this;
    const lowWidth = Math.min(width, 32);
    const { low: leastLow, high: leastHigh } = this.minDelta;
    let { low, high } = this.last;
    for (let i = from, bit = this.bit; i < to; i++, bit += width) {
      const lowBits = bitsAt(view, size, base, bit, lowWidth);
      const highBits = width > 32 ? bitsAt(view, size, base, bit + 32, width - 32) : 0;
      const step = (leastLow + lowBits) | 0;
      high = (high + leastHigh + highBits + carryOf(leastLow, lowBits) + carryOf(low, step)) | 0;
      low = (low + step) | 0;
      words[2 * i] = low;
      words[2 * i + 1] = high;
    }
    this.last.low = low;
    this.last.high = high;
  }

  private startMiniblock(): void {
    const { cursor } = this;
    if (this.nextMiniblock === this.miniblocks) {
      this.minDelta = readZigzag64(cursor);
      this.widthsOffset = cursor.skip(this.miniblocks);
      this.nextMiniblock = 0;
    }
    this.width = this.view.getUint8(this.widthsOffset + this.nextMiniblock++);
    if (this.width > 64) throw corrupt(`integers are said to be ${this.width} bits wide`);
    // Some writers leave out the padding of the last miniblock.
    this.base = cursor.skip(Math.min((this.miniblockSize * this.width) / 8, cursor.remaining));
    this.bit = 0;
    this.leftInMiniblock = this.miniblockSize;
  }
}

export function deltaIntegerReader(bytes: Uint8Array, width: number): ValueReader {
  const reader = new DeltaReader(bytes);
  return (count) => {
    reader.read(width, count);
    return fixedWidthValues(integerBytes, width, count);
  };
}
