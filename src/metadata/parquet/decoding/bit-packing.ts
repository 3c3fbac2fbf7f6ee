/** Unpacks `count` little-endian integers of `width` bits, at most 32, that start `bit` bits into `view`. */
export function unpack(
  view: DataView,
  bit: number,
  width: number,
  target: Int32Array,
  at: number,
  count: number,
): void {
  const mask = width === 32 ? -1 : (1 << width) - 1;
  const base = Math.floor(bit / 8);
  const end = at + count;
  let position = bit - base * 8;
  // One 32-bit load holds any value of up to 25 bits, but would overrun the last few bytes.
  const fitsOneLoad = width <= 25 && base + ((position + count * width) >>> 3) + 4 <= view.byteLength;
  if (fitsOneLoad) {
    for (let i = at; i < end; i++, position += width) {
      target[i] = (view.getInt32(base + (position >>> 3), true) >>> (position & 7)) & mask;
    }
  } else {
    for (let i = at; i < end; i++, position += width) target[i] = bitsAt(view, base, position, width);
  }
}

/** The integer of `width` bits, at most 32, that starts `bit` bits after the byte at `base`. */
export function bitsAt(view: DataView, base: number, bit: number, width: number): number {
  const offset = base + (bit >>> 3);
  const shift = bit & 7;
  let value = 0;
  if (offset + 5 <= view.byteLength) {
    value = (view.getInt32(offset, true) >>> shift) | ((view.getUint8(offset + 4) << 1) << (31 - shift));
  } else {
    for (let got = -shift, next = offset; got < width; got += 8, next++) {
      value |= got < 0 ? view.getUint8(next) >>> shift : view.getUint8(next) << got;
    }
  }
  return width === 32 ? value : value & ((1 << width) - 1);
}
