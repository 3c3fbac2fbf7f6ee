import { closeSync, openSync, readSync } from "node:fs";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { Recent } from "../../core/recent.js";
import { remember } from "../../core/remember.js";
import { type FileVersion, versionKey } from "../files/file-version.js";

const TRAILER_BYTES = 8;
const MAX_FOOTER_BYTES = 64 * 2 ** 20;

/** What a rerun and the client take from a footer, without judging it. */
export interface FooterFacts {
  groupRows: number[];
  /** The lower-case top-level columns that have a chunk which claims to hold only nulls. */
  allNullColumns: string[];
}

/** Thrift's fields by their numbers: a RowGroup's chunks and rows, and a chunk's path, values and null count. */
interface RowGroup {
  field_1: { field_3?: { field_3: Uint8Array[]; field_5: bigint; field_12?: { field_3?: bigint } } }[];
  field_3: bigint;
}

const known = new Recent<FooterFacts | undefined>(100_000);

/** Undefined for a footer that cannot be read. */
export function footerFacts(file: FileVersion): FooterFacts | undefined {
  return remember(known, versionKey(file), () => readFacts(file));
}

/**
 * The rows in each row group of the files. Undefined if one is unreadable, or if reading takes longer than `withinMs`;
 * what was read is remembered, so a later call gets further.
 */
export function rowGroupSizes(files: FileVersion[], withinMs: number): number[] | undefined {
  const deadline = performance.now() + withinMs;
  const sizes: number[][] = [];
  for (const file of files) {
    const facts = performance.now() < deadline ? footerFacts(file) : known.get(versionKey(file));
    if (!facts) return undefined;
    sizes.push(facts.groupRows);
  }
  return sizes.flat();
}

function readFacts(file: FileVersion): FooterFacts | undefined {
  try {
    const trailer = readBefore(file.path, file.size, TRAILER_BYTES);
    const length = trailer.readUint32LE(0);
    if (trailer.toString("latin1", 4) !== "PAR1" || length > MAX_FOOTER_BYTES) return undefined;
    const view = new DataView(readBefore(file.path, file.size - TRAILER_BYTES, length).buffer);
    const groups: RowGroup[] = deserializeTCompactProtocol({ view, offset: 0 }).field_4;
    const allNull = groups
      .flatMap((group) => group.field_1.flatMap((chunk) => chunk.field_3 ?? []))
      .filter(({ field_5: values, field_12: statistics }) => values > 0 && (statistics?.field_3 ?? 0) >= values)
      .map(({ field_3: path }) => new TextDecoder().decode(path[0]).toLowerCase());
    return { groupRows: groups.map(({ field_3: rows }) => Number(rows)), allNullColumns: [...new Set(allNull)] };
  } catch {
    return undefined;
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
