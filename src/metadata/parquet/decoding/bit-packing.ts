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
    const mask = ~(-1 << width);
    const end = at + count;
    let signs = 0;
    let i = at;
    let next = bit;
    // One 32-bit load holds 25 bits wherever they start. It would overrun the last 4 bytes: at most 32 integers.
    let loadsEnd = this.base + 4 <= size ? end : end - 32;
    if (width === 0 || width > 25) loadsEnd = at;
    // Levels and the indices of small dictionaries come four to a load.
    for (; width <= 6 && i + 4 <= loadsEnd; i += 4, next = (next + 4 * width) | 0) {
      const word = view.getInt32((base + (next >> 3)) | 0, true) >> (next & 7);
      const a = word & mask;
      const b = (word >> width) & mask;
      const c = (word >> (2 * width)) & mask;
      const d = (word >> (3 * width)) & mask;
      target[i] = a;
      target[i + 1] = b;
      target[i + 2] = c;
      target[i + 3] = d;
      signs |= (limit - a) | (limit - b) | (limit - c) | (limit - d);
    }
    for (; i < loadsEnd; i++, next = (next + width) | 0) {
      const value = (view.getInt32((base + (next >> 3)) | 0, true) >> (next & 7)) & mask;
      target[i] = value;
      signs |= limit - value;
    }
    for (; i < end; i++, next += width) {
      const value = bitsAt(view, size, base, next, width);
      target[i] = value;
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
  return width === 32 ? value : value & ~(-1 << width);
}
