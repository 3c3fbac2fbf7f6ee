import { EndOfBytes } from "../format/cursor.js";

/** Little-endian integers of `width` bits, at most 32, packed without gaps. */
export class PackedBits {
  private base = 0;
  private bit = 0;
  /** V8 does not inline a DataView's `byteLength`. */
  private readonly size: number;

  constructor(
    private readonly view: DataView,
    private readonly width: number,
  ) {
    this.size = view.byteLength;
  }

  moveTo(offset: number): void {
    this.base = offset;
    this.bit = 0;
  }

  skip(count: number): void {
    const endBit = this.bit + count * this.width;
    if (this.base + ((endBit + 7) >> 3) > this.size) throw new EndOfBytes();
    this.base += endBit >> 3;
    this.bit = endBit & 7;
  }

  /** Unpacks the next `count` integers. Returns a negative number if one of them is above `limit`. */
  unpack(target: Int32Array, at: number, count: number, limit: number): number {
    const { view, size, width, base, bit } = this;
    this.skip(count);
    let signs = 0;
    // One 32-bit load holds any integer of up to 25 bits, but would overrun the last few bytes.
    if (width <= 25 && this.base + 4 <= size) {
      const mask = (1 << width) - 1;
      for (let i = at, end = at + count, next = bit; i < end; i++, next = (next + width) | 0) {
        const value = (view.getInt32((base + (next >> 3)) | 0, true) >> (next & 7)) & mask;
        target[i] = value;
        signs |= limit - value;
      }
      return signs;
    }
    for (let i = 0; i < count; i++) {
      const value = bitsAt(view, size, base, bit + i * width, width);
      target[at + i] = value;
      signs |= value | (limit - value);
    }
    return signs;
  }
}

/** The integer of `width` bits, at most 32, that starts `bit` bits after byte `base` of `size`. */
export function bitsAt(view: DataView, size: number, base: number, bit: number, width: number): number {
  const offset = base + (bit >>> 3);
  const shift = bit & 7;
  let value = 0;
  if (offset + 5 <= size) {
    value = (view.getInt32(offset, true) >>> shift) | ((view.getUint8(offset + 4) << 1) << (31 - shift));
  } else {
    for (let got = -shift, next = offset; got < width; got += 8, next++) {
      value |= got < 0 ? view.getUint8(next) >>> shift : view.getUint8(next) << got;
    }
  }
  return width === 32 ? value : value & ((1 << width) - 1);
}
