import { crc32 } from "node:zlib";
import { corrupt, Unreadable } from "../auditor/unreadable.js";
import { readBytes } from "../files/storage.js";
import type { DeletionVector } from "../files/table.js";
import { Cursor } from "../parquet/format/cursor.js";

const PORTABLE_MAGIC = 1681511377;
const Cookie = { withoutRuns: 12346, withRuns: 12347 };
const LARGEST_ARRAY = 4096;
const BITSET_BYTES = 8192;
/** A few bytes can stand for billions of rows. */
const MOST_ROWS = 2 ** 26;

/** The row numbers, ascending. Delta and Iceberg store them alike, as a 64-bit Roaring bitmap. */
export async function readDeletionVector(vector: DeletionVector): Promise<number[]> {
  const cursor = new Cursor(
    "bytes" in vector ? vector.bytes : unframe(await readBytes(vector.file, vector.offset, vector.length)),
  );
  const next = (bytes: number): number => cursor.littleEndian(bytes) >>> 0;
  if (next(4) !== PORTABLE_MAGIC)
    throw new Unreadable("unsupported", "the deletion vector is not in the portable format");
  const rows: number[] = [];
  for (let bitmaps = next(4) + next(4) * 2 ** 32; bitmaps > 0; bitmaps--) readBitmap(cursor, next(4) * 2 ** 32, rows);
  return rows;
}

function unframe(framed: Buffer): Buffer {
  const bytes = framed.subarray(4, -4);
  if (framed.readUint32BE(0) !== bytes.length || framed.readUint32BE(framed.length - 4) !== crc32(bytes)) {
    throw corrupt("the deletion vector fails its checksum");
  }
  return bytes;
}

function readBitmap(cursor: Cursor, base: number, rows: number[]): void {
  const short = (): number => cursor.littleEndian(2);
  const [cookie, upper] = [short(), short()];
  const hasRuns = cookie === Cookie.withRuns;
  if (!hasRuns && cookie !== Cookie.withoutRuns) throw damaged();
  const count = hasRuns ? upper + 1 : cursor.littleEndian(4) >>> 0;
  const runFlags = hasRuns ? cursor.take(Math.ceil(count / 8)) : undefined;
  const containers: { first: number; size: number }[] = [];
  while (containers.length < count) containers.push({ first: base + short() * 2 ** 16, size: short() + 1 });
  // Their offsets, which a reader that goes in order has no use for.
  if (!hasRuns || count >= 4) cursor.take(4 * count);

  if (containers.reduce((sum, { size }) => sum + size, rows.length) > MOST_ROWS) {
    throw new Unreadable("too_large", "over 67 million rows of one file are deleted");
  }

  for (const [index, { first, size }] of containers.entries()) {
    const full = rows.length + size;
    const add = (row: number): void => {
      if (row <= (rows[rows.length - 1] ?? -1) || rows.push(row) > full) throw damaged();
    };
    if (runFlags && isSet(runFlags, index)) {
      for (let runs = short(); runs > 0; runs--) {
        for (let row = first + short(), last = row + short(); row <= last; row++) add(row);
      }
    } else if (size <= LARGEST_ARRAY) {
      for (let left = size; left > 0; left--) add(first + short());
    } else {
      const bits = cursor.take(BITSET_BYTES);
      for (let bit = 0; bit < 8 * BITSET_BYTES; bit++) if (isSet(bits, bit)) add(first + bit);
    }
    if (rows.length < full) throw damaged();
  }
}

function damaged(): Unreadable {
  return corrupt("the deletion vector is no Roaring bitmap");
}

function isSet(bits: Uint8Array, index: number): boolean {
  return (((bits[index >> 3] as number) >> (index & 7)) & 1) === 1;
}
