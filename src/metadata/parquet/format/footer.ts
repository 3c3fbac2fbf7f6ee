import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import type { ReadWindow } from "../../files/read-window.js";
import { Cursor, viewOf } from "./cursor.js";
import { Encoding, PageType, usesDictionary } from "./page-header.js";
import { type Leaf, leavesOf } from "./schema.js";
import { isInt, isStruct, readStruct, required, type Struct } from "./thrift.js";

export interface Footer {
  leaves: Leaf[];
  rows: number;
  rowGroups: RowGroup[];
  createdBy: string | null;
  /** Of the file's key-value metadata. */
  keys: string[];
}

export interface RowGroup {
  rows: number;
  /** One for each leaf. */
  chunks: Chunk[];
}

export interface Extent {
  offset: number;
  length: number;
}

export interface Chunk {
  /** In a summary, the data file that holds the chunk. */
  filePath: string | undefined;
  encrypted: boolean;
  codec: number;
  values: number;
  pages: Extent;
  statistics: Statistics;
  hasGeospatialStatistics: boolean;
  /** The field that says that the dictionary has every value, so that readers skip the chunk on it. */
  onlyDictionary: "encoding_stats" | "encodings" | undefined;
  bloomFilterOffset: number | undefined;
  offsetIndex: Extent | undefined;
  columnIndex: Extent | undefined;
}

/** Bounds stay as they are stored: converting them is where readers lose precision. */
export interface Statistics {
  min: Uint8Array | undefined;
  max: Uint8Array | undefined;
  minIsExact: boolean | undefined;
  maxIsExact: boolean | undefined;
  deprecatedMin: Uint8Array | undefined;
  deprecatedMax: Uint8Array | undefined;
  nulls: number | undefined;
  nans: number | undefined;
}

const MAGIC = "PAR1";
const ENCRYPTED_MAGIC = "PARE";
export const TRAILER_LENGTH = 8;
/** One read takes most footers, and the whole of a small file. */
const FIRST_READ = 2 ** 16;
const LARGEST_FOOTER = 2 ** 27;

export async function readFooter(window: ReadWindow): Promise<Footer> {
  const tailLength = Math.min(window.size, FIRST_READ);
  const tail = await window.borrow(window.size - tailLength, tailLength);
  const place = locateFooter(tail.subarray(-TRAILER_LENGTH), window.size);
  if (!place) throw await whyNoFooter(window);
  return parseFooter(await window.copy(place.offset, place.length));
}

/** From a file's last bytes. Undefined if it does not end as a Parquet file does. */
export function locateFooter(trailer: Uint8Array, fileSize: number): Extent | undefined {
  const magic = fileSize < MAGIC.length + TRAILER_LENGTH ? "" : String.fromCharCode(...trailer.subarray(4));
  if (magic === ENCRYPTED_MAGIC) throw new Unreadable("encrypted", "the footer is encrypted");
  if (magic !== MAGIC) return undefined;
  const length = viewOf(trailer).getUint32(0, true);
  const offset = fileSize - TRAILER_LENGTH - length;
  if (offset < MAGIC.length) throw corrupt(`the footer is said to take ${length} bytes, more than the file has`);
  if (length > LARGEST_FOOTER) throw new Unreadable("too_large", `the footer's ${length} bytes exceed 128 MiB`);
  return { offset, length };
}

async function whyNoFooter(window: ReadWindow): Promise<Unreadable> {
  const head = String.fromCharCode(...(await window.borrow(0, Math.min(window.size, MAGIC.length))));
  return MAGIC.startsWith(head) || head === ENCRYPTED_MAGIC
    ? new Unreadable("truncated", "the file has no footer: it was cut short, or is still being written")
    : new Unreadable("not_parquet", "this is not a Parquet file");
}

export function parseFooter(bytes: Uint8Array): Footer {
  const file = readStruct(new Cursor(bytes));
  const leaves = leavesOf(required(file.list(2, isStruct), "the schema"), file.list(7, isStruct));
  const rowGroups = required(file.list(4, isStruct), "the list of row groups").map((group) => {
    const chunks = required(group.list(1, isStruct), "a row group's list of columns").map(parseChunk);
    if (chunks.length !== leaves.length) throw corrupt("a row group's columns are not those of the schema");
    return { rows: required(group.int(3), "a row group's num_rows"), chunks };
  });
  const keys = file.list(5, isStruct)?.flatMap((pair) => pair.text(1) ?? []) ?? [];
  return { leaves, keys, rows: required(file.int(3), "num_rows"), rowGroups, createdBy: file.text(6) ?? null };
}

function parseChunk(chunk: Struct): Chunk {
  const encrypted = chunk.struct(8) !== undefined;
  const metadata = chunk.struct(3);
  const stated = (id: number, name: string): number => (encrypted ? 0 : required(metadata?.int(id), name));
  // Writers put 0 for the offset of a page that does not exist.
  const dataOffset = stated(9, "data_page_offset") || Infinity;
  const dictionaryOffset = metadata?.int(11) || Infinity;
  const offset = Math.min(dataOffset, dictionaryOffset);
  const length = stated(7, "total_compressed_size");
  return {
    filePath: chunk.text(1) || undefined,
    encrypted,
    codec: stated(4, "a column's codec"),
    values: stated(5, "num_values"),
    pages: offset === Infinity ? { offset: 0, length: 0 } : { offset, length },
    statistics: parseStatistics(metadata?.struct(12)),
    hasGeospatialStatistics: metadata?.struct(17) !== undefined,
    onlyDictionary: metadata && claimOfOnlyDictionary(metadata),
    bloomFilterOffset: metadata?.int(14) || undefined,
    offsetIndex: extent(chunk.int(4), chunk.int(5)),
    columnIndex: extent(chunk.int(6), chunk.int(7)),
  };
}

/** As parquet-java and Trino tell. Without counts of pages, only the first version's encodings leave no doubt. */
function claimOfOnlyDictionary(metadata: Struct): Chunk["onlyDictionary"] {
  const counts = metadata.list(13, isStruct);
  if (counts) {
    const isDictionary = (pages: Struct): boolean => pages.int(1) === PageType.dictionary;
    const holds =
      counts.some(isDictionary) && counts.every((pages) => isDictionary(pages) || usesDictionary(pages.int(2)));
    return holds ? "encoding_stats" : undefined;
  }
  const ofValues = metadata.list(2, isInt)?.filter((one) => one !== Encoding.rle && one !== Encoding.bitPacked) ?? [];
  return ofValues.length > 0 && ofValues.every((one) => one === Encoding.plainDictionary) ? "encodings" : undefined;
}

function parseStatistics(statistics: Struct | undefined): Statistics {
  return {
    min: statistics?.bytes(6),
    max: statistics?.bytes(5),
    minIsExact: statistics?.bool(8),
    maxIsExact: statistics?.bool(7),
    deprecatedMin: statistics?.bytes(2),
    deprecatedMax: statistics?.bytes(1),
    nulls: statistics?.int(3),
    nans: statistics?.int(9),
  };
}

function extent(offset: number | undefined, length: number | undefined): Extent | undefined {
  return offset && length ? { offset, length } : undefined;
}
