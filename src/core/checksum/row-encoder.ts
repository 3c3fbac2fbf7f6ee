import { murmur3 } from "./murmur3.js";

/** The first byte of each encoded value. docs/checksum.md specifies the rest. */
export const Tag = {
  null: 1,
  false: 2,
  true: 3,
  integer: 4,
  hugeInteger: 5,
  float: 6,
  text: 7,
  bytes: 8,
  decimal: 9,
  date: 10,
  time: 11,
  timestamp: 12,
  instant: 13,
  interval: 14,
  list: 15,
  struct: 16,
} as const;

type ScaledTag = (typeof Tag)["decimal" | "date" | "time" | "timestamp" | "instant"];

const BLOCK = 16;
const TWO_TO_32 = 2 ** 32;
const MICROSECONDS_A_DAY = 86_400_000_000n;
const SHORT_TEXT = 48;

/** Takes one row's values in order, and hashes them. It allocates nothing per row. */
export class RowEncoder {
  private buffer = Buffer.alloc(1024);
  private view = new DataView(this.buffer.buffer);
  private length = 0;
  private readonly hash = new Int32Array(4);

  null(): void {
    this.start(Tag.null, 0);
  }

  boolean(value: boolean): void {
    this.start(value ? Tag.true : Tag.false, 0);
  }

  /** Equal integers encode alike, whatever their width. */
  integer(value: number | bigint): void {
    if (typeof value === "number") {
      const at = this.start(Tag.integer, 8);
      this.view.setInt32(at, value, true);
      this.view.setInt32(at + 4, Math.floor(value / TWO_TO_32), true);
    } else if (BigInt.asIntN(64, value) === value) {
      const at = this.start(Tag.integer, 8);
      this.view.setBigInt64(at, value, true);
    } else {
      this.string(Tag.hugeInteger, value.toString());
    }
  }

  /** SQL treats both zeros as one value, and all NaNs too, so an engine may return any of them. */
  float(value: number): void {
    const at = this.start(Tag.float, 8);
    if (Number.isNaN(value)) this.view.setBigUint64(at, 0x7ff8000000000000n, true);
    else this.view.setFloat64(at, value + 0, true);
  }

  text(value: string): void {
    this.string(Tag.text, value);
  }

  bytes(value: Uint8Array): void {
    const at = this.start(Tag.bytes, 4 + value.length);
    this.view.setUint32(at, value.length, true);
    this.buffer.set(value, at + 4);
  }

  /** A count of units with `scale` decimal places: 12.34 is 1234 at scale 2, and a microsecond is 1 at scale 6. */
  scaled(tag: ScaledTag, scale: number, units: number | bigint): void {
    const at = this.start(tag, 1);
    this.view.setUint8(at, scale);
    this.integer(units);
  }

  /** SQL takes a month for 30 days and a day for 24 hours when it compares, and may return any of equal intervals. */
  interval(months: number, days: number, microseconds: bigint): void {
    this.start(Tag.interval, 0);
    this.integer(BigInt(30 * months + days) * MICROSECONDS_A_DAY + microseconds);
  }

  /** Announces a list or struct. Its `size` values follow. */
  open(tag: typeof Tag.list | typeof Tag.struct, size: number): void {
    const at = this.start(tag, 4);
    this.view.setUint32(at, size, true);
  }

  /** Ends the row and gives its hash, which the next row overwrites. */
  endRow(): Int32Array {
    const { view, length } = this;
    view.setFloat64(length, 0);
    view.setFloat64(length + 8, 0);
    murmur3(view, Math.ceil(length / BLOCK) * BLOCK, this.hash);
    this.length = 0;
    return this.hash;
  }

  private string(tag: number, value: string): void {
    const at = this.start(tag, 4 + 3 * value.length) + 4;
    const size = this.writeShortAscii(value, at) ? value.length : this.buffer.write(value, at);
    this.view.setUint32(at - 4, size, true);
    this.length = at + size;
  }

  /** For a short string, the call into `Buffer.write` costs more than the copy. */
  private writeShortAscii(value: string, at: number): boolean {
    if (value.length > SHORT_TEXT) return false;
    const { buffer } = this;
    let seen = 0;
    for (let index = 0; index < value.length; index++) {
      const code = value.charCodeAt(index);
      buffer[at + index] = code;
      seen |= code;
    }
    return seen < 0x80;
  }

  /** Writes the tag, makes room for `size` bytes and the row's padding, and returns where those bytes go. */
  private start(tag: number, size: number): number {
    const at = this.length + 1;
    this.length = at + size;
    if (this.length + BLOCK > this.buffer.length) {
      const larger = Buffer.alloc(2 * this.length + BLOCK);
      this.buffer.copy(larger);
      this.buffer = larger;
      this.view = new DataView(larger.buffer);
    }
    this.buffer[at - 1] = tag;
    return at;
  }
}
