import { corrupt } from "../../auditor/unreadable.js";
import { Cursor, viewOf } from "../format/cursor.js";
import { PackedBits } from "./bit-packing.js";

const outOfRange = (): Error => corrupt("a level or dictionary index is out of range");

/** The mix of repeated and bit-packed runs that stores levels, dictionary indices and booleans. */
export class HybridReader {
  private readonly cursor: Cursor;
  private readonly packed: PackedBits;
  private leftInRun = 0;
  private isPacked = false;
  private repeated = 0;

  constructor(
    bytes: Uint8Array,
    private readonly width: number,
    /** The highest integer that makes sense. */
    private readonly limit: number,
  ) {
    if (width > 32) throw corrupt(`integers are said to be ${width} bits wide`);
    this.cursor = new Cursor(bytes);
    this.packed = new PackedBits(viewOf(bytes), width);
  }

  /** Skips `count` integers if they are one run of `value`, as the levels of a page without nulls are. */
  skipRunOf(value: number, count: number): boolean {
    if (this.leftInRun === 0) this.startRun();
    if (this.isPacked || this.repeated !== value || this.leftInRun < count) return false;
    this.leftInRun -= count;
    return true;
  }

  /** Without a target, the integers are passed over. */
  read(target: Int32Array | undefined, count: number): void {
    for (let filled = 0; filled < count; ) {
      if (this.leftInRun === 0) this.startRun();
      const length = Math.min(this.leftInRun, count - filled);
      if (this.isPacked) {
        if (!target) this.packed.skip(length);
        else if (this.packed.unpack(target, filled, length, this.limit) < 0) throw outOfRange();
      } else {
        if (this.repeated < 0 || this.repeated > this.limit) throw outOfRange();
        if (target) fill(target, this.repeated, filled, filled + length);
      }
      this.leftInRun -= length;
      filled += length;
    }
  }

  private startRun(): void {
    const header = this.cursor.varint();
    const length = header >>> 1;
    this.isPacked = (header & 1) === 1;
    if (this.isPacked) {
      // Some writers leave out the padding of the last run.
      this.packed.moveTo(this.cursor.skip(Math.min(length * this.width, this.cursor.remaining)));
      this.leftInRun = length * 8;
    } else {
      this.repeated = this.cursor.littleEndian((this.width + 7) >> 3);
      this.leftInRun = length;
    }
  }
}

/** The built-in costs as much as a hundred stores, and most runs of levels are shorter. */
function fill(target: Int32Array, value: number, from: number, to: number): void {
  if (to - from > 100) target.fill(value, from, to);
  else for (let i = from; i < to; i++) target[i] = value;
}
