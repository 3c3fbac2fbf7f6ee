import { closeSync, openSync, readSync } from "node:fs";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { Recent } from "../../core/recent.js";
import { type FileVersion, versionKey } from "../files/file-version.js";

const TRAILER_BYTES = 8;
const MAX_FOOTER_BYTES = 64 * 2 ** 20;

/** Null for a footer that cannot be read. */
const known = new Recent<number[] | null>(100_000);

/**
 * The rows in each row group of the files, from their footers. Undefined if one is unreadable, or if reading takes
 * longer than `withinMs`; what was read is remembered, so a later call gets further.
 */
export function rowGroupSizes(files: FileVersion[], withinMs: number): number[] | undefined {
  const deadline = performance.now() + withinMs;
  const sizes: number[][] = [];
  for (const file of files) {
    const key = versionKey(file);
    if (!known.has(key) && performance.now() < deadline) known.set(key, readSizes(file));
    const groups = known.get(key);
    if (!groups) return undefined;
    sizes.push(groups);
  }
  return sizes.flat();
}

function readSizes(file: FileVersion): number[] | null {
  try {
    const trailer = readBefore(file.path, file.size, TRAILER_BYTES);
    const length = trailer.readUint32LE(0);
    if (trailer.toString("latin1", 4) !== "PAR1" || length > MAX_FOOTER_BYTES) return null;
    const view = new DataView(readBefore(file.path, file.size - TRAILER_BYTES, length).buffer);
    const { field_4: rowGroups } = deserializeTCompactProtocol({ view, offset: 0 });
    return rowGroups.map(({ field_3: rows }: { field_3: bigint }) => Number(rows));
  } catch {
    return null;
  }
}

function readBefore(path: string, end: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  const descriptor = openSync(path, "r");
  try {
    readSync(descriptor, bytes, 0, length, end - length);
    return bytes;
  } finally {
    closeSync(descriptor);
  }
}
