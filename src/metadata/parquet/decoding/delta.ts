import { corrupt } from "../../auditor/unreadable.js";
import { checkPieceSize } from "../../files/read-window.js";
import { Cursor, EndOfBytes, viewOf } from "../format/cursor.js";
import { bitsAt } from "./bit-packing.js";
import { BATCH, fixedWidthValues, sharedEnds, sharedStarts, type ValueReader, Values } from "./values.js";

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

/** DELTA_BINARY_PACKED: blocks of miniblocks, each of bit-packed differences from the block's smallest. */
class DeltaReader {
  private readonly cursor: Cursor;
  private readonly view: DataView;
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

  /** Writes little-endian integers of `size` bytes, 4 or 8. */
  read(target: DataView, size: number, count: number): void {
    if (count > this.unread) throw new EndOfBytes();
    this.unread -= count;
    for (let filled = 0; filled < count; ) {
      if (this.leftInMiniblock === 0) this.startMiniblock();
      const length = Math.min(this.leftInMiniblock, count - filled);
      this.sumMiniblock(target, size, filled * size, (filled + length) * size);
      this.leftInMiniblock -= length;
      filled += length;
    }
  }

  private sumMiniblock(target: DataView, size: number, from: number, to: number): void {
    const { view, base, width, minDelta } = this;
    const lowWidth = Math.min(width, 32);
    let { low, high } = this.last;
    let bit = this.bit;
    for (let offset = from; offset < to; offset += size, bit += width) {
      const sum = (low >>> 0) + (minDelta.low >>> 0) + (bitsAt(view, base, bit, lowWidth) >>> 0);
      low = sum | 0;
      target.setInt32(offset, low, true);
      if (size === 8) {
        const highBits = width > 32 ? bitsAt(view, base, bit + 32, width - 32) : 0;
        high = (high + minDelta.high + highBits + ((sum * 2 ** -32) | 0)) | 0;
        target.setInt32(offset + 4, high, true);
      }
    }
    this.last.low = low;
    this.last.high = high;
    this.bit = bit;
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

const integerBytes = new Uint8Array(BATCH * 8);
const integers = viewOf(integerBytes);

export function deltaIntegerReader(bytes: Uint8Array, width: number): ValueReader {
  const reader = new DeltaReader(bytes);
  return (count) => {
    reader.read(integers, width, count);
    return fixedWidthValues(integerBytes, width, count);
  };
}

export function deltaLengthReader(bytes: Uint8Array): ValueReader {
  const lengths = new DeltaReader(bytes);
  const data = new Cursor(new DeltaReader(bytes).rest());
  const values = new Values(data.bytes, sharedStarts, sharedEnds);
  return (count) => {
    lengths.read(integers, 4, count);
    for (let i = 0; i < count; i++) {
      sharedStarts[i] = data.skip(integers.getInt32(i * 4, true));
      sharedEnds[i] = data.offset;
    }
    return values.first(count);
  };
}

/** DELTA_BYTE_ARRAY: each value is a prefix of the one before it, and a suffix. `width` is 0 where lengths vary. */
export function deltaPrefixReader(bytes: Uint8Array, width: number): ValueReader {
  const prefixLengths = new DeltaReader(bytes);
  const readSuffixes = deltaLengthReader(new DeltaReader(bytes).rest());
  let joined = new Uint8Array(0);
  let previous = new Uint8Array(0);
  return (count) => {
    const { bytes: suffixes, starts, ends } = readSuffixes(count);
    prefixLengths.read(integers, 4, count);
    let size = previous.length;
    for (let i = 0, length = previous.length; i < count; i++) {
      const prefix = integers.getUint32(i * 4, true);
      if (prefix > length) throw corrupt("a value shares more bytes than the one before it has");
      length = prefix + (ends[i] as number) - (starts[i] as number);
      if (width > 0 && length !== width) throw corrupt("a fixed-length value has another length");
      size += length;
    }
    checkPieceSize(size);
    if (size > joined.length) joined = new Uint8Array(Math.ceil(size * 1.25));

    const target = joined;
    target.set(previous);
    let before = 0;
    let offset = previous.length;
    for (let i = 0; i < count; i++) {
      const start = offset;
      for (let from = before, to = from + integers.getInt32(i * 4, true); from < to; ) {
        target[offset++] = target[from++] as number;
      }
      for (let from = starts[i] as number, to = ends[i] as number; from < to; ) {
        target[offset++] = suffixes[from++] as number;
      }
      starts[i] = before = start;
      ends[i] = offset;
    }
    previous = target.slice(before, offset);
    return new Values(target, starts, ends).first(count);
  };
}
