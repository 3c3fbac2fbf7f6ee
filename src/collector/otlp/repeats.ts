const ENTRY_BITS = 15;
const KEPT_BYTES = 2 ** 21;
const MAX_LENGTH = 2 ** 14;

/**
 * Decoded values by their bytes. Most of a span is what earlier spans said too, and comparing bytes costs far less than
 * making strings of them. A string that comes back is also quicker to look up, since it keeps its hash.
 */
export class Repeats<Value> {
  private readonly kept = new DataView(new ArrayBuffer(KEPT_BYTES));
  private keptEnd = 0;
  private readonly starts = new Int32Array(2 ** ENTRY_BITS);
  private readonly lengths = new Int32Array(2 ** ENTRY_BITS);
  private readonly values = new Array<Value | undefined>(2 ** ENTRY_BITS).fill(undefined);

  /** `decode` must depend on those bytes alone. */
  at(bytes: DataView, start: number, end: number, decode: (start: number, end: number) => Value): Value {
    const length = end - start;
    if (length < 4 || length > MAX_LENGTH) return decode(start, end);
    const last = length - 4;
    let hash = bytes.getInt32(start + last, true) + length;
    for (let at = 0; at < last; at += 4) hash = (Math.imul(hash, 31) + bytes.getInt32(start + at, true)) | 0;
    const entry = Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) >>> (32 - ENTRY_BITS);
    if (this.lengths[entry] !== length || !this.isKept(this.starts[entry] as number, bytes, start, last)) {
      const value = decode(start, end);
      this.starts[entry] = this.keep(bytes, start, last);
      this.lengths[entry] = length;
      this.values[entry] = value;
    }
    return this.values[entry] as Value;
  }

  /** Bytes go by fours, and the `last` four may overlap those before them. */
  private isKept(place: number, bytes: DataView, start: number, last: number): boolean {
    const { kept } = this;
    let difference = kept.getInt32(place + last, true) ^ bytes.getInt32(start + last, true);
    for (let at = 0; at < last; at += 4)
      difference |= kept.getInt32(place + at, true) ^ bytes.getInt32(start + at, true);
    return difference === 0;
  }

  private keep(bytes: DataView, start: number, last: number): number {
    if (this.keptEnd + last + 4 > KEPT_BYTES) {
      this.keptEnd = 0;
      this.lengths.fill(0);
      this.values.fill(undefined);
    }
    const { kept, keptEnd: place } = this;
    for (let at = 0; at < last; at += 4) kept.setInt32(place + at, bytes.getInt32(start + at, true), true);
    kept.setInt32(place + last, bytes.getInt32(start + last, true), true);
    this.keptEnd += last + 4;
    return place;
  }
}
