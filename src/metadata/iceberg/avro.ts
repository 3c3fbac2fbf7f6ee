import { inflateRawSync } from "node:zlib";
import { Unreadable } from "../auditor/unreadable.js";
import { checkPieceSize, LARGEST_PIECE } from "../files/read-window.js";
import { expandSnappy, expandZstd } from "../parquet/decoding/codecs.js";
import { AvroCursor, readerOf, readItems } from "./avro-values.js";

const MAGIC = "Obj\x01";
const SYNC_BYTES = 16;
const readMeta = readerOf({ type: "map", values: "string" });

const CODECS = new Map<string, (bytes: Uint8Array) => Uint8Array>([
  ["null", (bytes) => bytes],
  ["deflate", (bytes) => inflateRawSync(bytes, { maxOutputLength: LARGEST_PIECE })],
  // A checksum follows.
  ["snappy", (bytes) => expandSnappy(bytes.subarray(0, -4))],
  ["zstandard", expandZstd],
]);

export interface AvroFile {
  records: unknown[];
  meta: Map<string, string>;
}

/** Reads an object container file. One that is cut short is refused, unless it ends with a whole block. */
export function readAvro(bytes: Uint8Array): AvroFile {
  const file = new AvroCursor(bytes);
  if (file.buffer(MAGIC.length).toString("latin1") !== MAGIC) throw new Error("This is no Avro file.");
  const meta = new Map(readMeta(file) as [string, string][]);
  const sync = file.buffer(SYNC_BYTES);
  const codec = meta.get("avro.codec") ?? "null";
  const decompress = CODECS.get(codec);
  if (!decompress) throw new Unreadable("unsupported", `Avro's ${codec} compression is not supported`);
  const read = readerOf(JSON.parse(meta.get("avro.schema") ?? ""));

  const records: unknown[] = [];
  for (let size = 0; file.remaining > 0; ) {
    const count = file.zigzag();
    const block = new AvroCursor(decompress(file.buffer()));
    size += block.remaining;
    checkPieceSize(size);
    readItems(block, count, read, records);
    // Bytes that are left over may be records that a damaged count hides.
    if (block.remaining > 0 || !sync.equals(file.take(SYNC_BYTES))) throw new Error("A block is damaged.");
  }
  return { records, meta };
}
