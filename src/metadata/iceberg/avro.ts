import { createRequire } from "node:module";
import { inflateRawSync } from "node:zlib";
import avro from "avsc";
import { Recent } from "../../core/recent.js";
import { remember } from "../../core/remember.js";
import { Unreadable } from "../auditor/unreadable.js";
import { checkPieceSize } from "../files/read-window.js";
import { zstdSizeRange } from "../parquet/decoding/zstd-frames.js";
import { Cursor } from "../parquet/format/cursor.js";

const require = createRequire(import.meta.url);

const SYNC = { type: "fixed", name: "Sync", size: 16 } as const;
const record = (fields: Record<string, unknown>): avro.Type =>
  avro.Type.forSchema({
    type: "record",
    name: "Part",
    fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
  } as avro.Schema);
const HEADER = record({
  magic: { type: "fixed", name: "Magic", size: 4 },
  meta: { type: "map", values: "bytes" },
  sync: SYNC,
});
const BLOCK = record({ count: "long", data: "bytes", sync: SYNC });

const BIGINT = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === "bigint",
  compare: (a: bigint, b: bigint) => Number(a - b),
});

const CODECS: Record<string, (bytes: Buffer) => Buffer> = {
  null: (bytes) => bytes,
  deflate: (bytes) => inflateRawSync(bytes, { maxOutputLength: 2 ** 30 }),
  snappy(bytes) {
    checkPieceSize(new Cursor(bytes).varint());
    // A checksum follows.
    return require("snappy").uncompressSync(bytes.subarray(0, -4));
  },
  zstandard(bytes) {
    checkPieceSize(zstdSizeRange(bytes).most);
    return new (require("@toondepauw/node-zstd").Decoder)().decodeSync(bytes);
  },
};

const types = new Recent<avro.Type>(64);

export interface AvroFile {
  /** A field is named `f` and its id, since Iceberg has renamed fields and escapes others. Longs are bigints. */
  records: unknown[];
  meta: Record<string, Buffer | undefined>;
}

/** avsc's own stream takes a file that is cut short for a whole one, so the blocks are walked here. */
export function readAvro(bytes: Buffer): AvroFile {
  const file = { bytes, offset: 0 };
  const { magic, meta, sync } = next(HEADER, file);
  if (magic.toString("latin1") !== "Obj\x01") throw new Error("This is no Avro file.");
  const codec = String(meta["avro.codec"] ?? "null");
  const decompress = Object.hasOwn(CODECS, codec) ? CODECS[codec] : undefined;
  if (!decompress) throw new Unreadable("unsupported", `Avro's ${codec} compression is not supported`);
  const schema = String(meta["avro.schema"]);
  const type = remember(types, schema, () =>
    avro.Type.forSchema(JSON.parse(schema, byFieldId), { registry: { long: BIGINT } }),
  );

  const records: unknown[] = [];
  while (file.offset < bytes.length) {
    const block = next(BLOCK, file);
    const within = { bytes: decompress(block.data), offset: 0 };
    if (!sync.equals(block.sync) || block.count > within.bytes.length) throw new Error("A block is damaged.");
    for (let left = block.count; left > 0; left--) records.push(next(type, within));
  }
  return { records, meta };
}

function next(type: avro.Type, from: { bytes: Buffer; offset: number }): ReturnType<avro.Type["decode"]>["value"] {
  const { value, offset } = type.decode(from.bytes, from.offset);
  if (offset < 0) throw new Error("The file is cut short.");
  from.offset = offset;
  return value;
}

function byFieldId(_: string, part: { "field-id"?: number; type?: unknown } | null): unknown {
  if (part?.["field-id"] !== undefined) return { name: `f${part["field-id"]}`, type: part.type };
  // A logical type would bring back avsc's own long.
  return part?.type === "long" && "logicalType" in part ? "long" : part;
}
