import { corrupt, Unreadable } from "../../auditor/unreadable.js";

/** The bytes ran out. A caller that guessed their length can try again with more. */
export class EndOfBytes extends Unreadable {
  constructor() {
    super("corrupt", "the bytes end in the middle of a value");
  }
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Reads forwards, and never past the end. */
export class Cursor {
  constructor(
    readonly bytes: Uint8Array,
    public offset = 0,
  ) {}

  get remaining(): number {
    return this.bytes.length - this.offset;
  }

  byte(): number {
    if (this.offset >= this.bytes.length) throw new EndOfBytes();
    return this.bytes[this.offset++] as number;
  }

  /** Returns the offset from before the skip. */
  skip(length: number): number {
    if (length < 0) throw corrupt("a length is negative");
    if (length > this.remaining) throw new EndOfBytes();
    this.offset += length;
    return this.offset - length;
  }

  take(length: number): Uint8Array {
    return this.bytes.subarray(this.skip(length), this.offset);
  }

  rest(): Uint8Array {
    return this.take(this.remaining);
  }

  littleEndian(width: number): number {
    let value = 0;
    for (let shift = 0; shift < width * 8; shift += 8) value |= this.byte() << shift;
    return value;
  }

  /** Exact up to 2^53, which is enough for every size and count. */
  varint(): number {
    const first = this.byte();
    if (first < 128) return first;
    let value = first & 127;
    for (let weight = 128; weight <= 2 ** 63; weight *= 128) {
      const byte = this.byte();
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
    throw corrupt("an integer is longer than 64 bits");
  }

  zigzag(): number {
    const value = this.varint();
    if (value < 2 ** 31) return (value >>> 1) ^ -(value & 1);
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }
}
