import { createRequire } from "node:module";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { firstLineOf } from "../../../core/errors.js";
import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import { checkPieceSize } from "../../files/read-window.js";
import { Cursor, viewOf } from "../format/cursor.js";
import { zstdSizeRange } from "./zstd-frames.js";

/** The output is the caller's to keep, unless the column is not compressed: then it is the input. */
export type Decompress = (input: Uint8Array, size: number) => Uint8Array;

export const CODECS = ["UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW"] as const;
type Codec = (typeof CODECS)[number];

/** Neither Snappy nor LZ4 can expand further, so a larger stated size is refused before it is allocated. */
const HIGHEST_LZ_RATIO = 256;

const require = createRequire(import.meta.url);

// A codec is loaded when a file first needs it.
const LOADERS: Partial<Record<Codec, () => Decompress>> = {
  UNCOMPRESSED: () => (input) => input,
  SNAPPY: loadSnappy,
  GZIP: () => (input, size) => gunzipSync(input, zlibOptions(size)),
  BROTLI: () => (input, size) => brotliDecompressSync(input, zlibOptions(size)),
  LZ4: () => withHadoopFrames(loadLz4()),
  LZ4_RAW: loadLz4,
  ZSTD: loadZstd,
};
const loaded = new Map<number, Decompress>();

export function decompressorFor(codec: number): Decompress {
  const decompress = loaded.get(codec) ?? load(CODECS[codec]);
  loaded.set(codec, decompress);
  return decompress;
}

function load(codec: Codec | undefined): Decompress {
  const loader = codec && LOADERS[codec];
  if (!loader) throw new Unreadable("unsupported", `${codec ?? "its"} compression is not supported`);
  try {
    const decompress = loader();
    return codec === "UNCOMPRESSED" ? decompress : checked(decompress);
  } catch (error) {
    throw new Unreadable("unsupported", `the ${codec} codec did not load (${firstLineOf(error)})`);
  }
}

function checked(decompress: Decompress): Decompress {
  return (input, size) => {
    if (size === 0) return new Uint8Array(0);
    checkPieceSize(size);
    const output = decompress(input, size);
    if (output.length !== size) throw wrongSize();
    // Codecs return Buffers. The decoders stay fast by seeing one class of array.
    return new Uint8Array(output.buffer, output.byteOffset, size);
  };
}

function wrongSize(): Unreadable {
  return corrupt("a page does not decompress to its stated size");
}

function zlibOptions(size: number): { maxOutputLength: number; chunkSize: number } {
  return { maxOutputLength: size, chunkSize: Math.min(size + 64, 2 ** 22) };
}

function loadSnappy(): Decompress {
  const { uncompressSync }: typeof import("snappy") = require("snappy");
  return (input, size) => {
    if (size > input.length * HIGHEST_LZ_RATIO || new Cursor(input).varint() !== size) throw wrongSize();
    return uncompressSync(input) as Buffer;
  };
}

function loadLz4(): Decompress {
  const { uncompressSync }: typeof import("lz4-napi") = require("lz4-napi");
  return (input, size) => {
    if (size > input.length * HIGHEST_LZ_RATIO) throw wrongSize();
    const prefix = Buffer.alloc(4);
    prefix.writeUInt32LE(size);
    return uncompressSync(Buffer.concat([prefix, input]));
  };
}

/** The deprecated LZ4 codec means Hadoop's frames to some writers and a bare block to others. */
function withHadoopFrames(decompressBlock: Decompress): Decompress {
  return (input, size) => {
    const view = viewOf(input);
    const frames: { block: Uint8Array; size: number }[] = [];
    let offset = 0;
    while (offset + 8 <= input.length) {
      const end = offset + 8 + view.getUint32(offset + 4);
      frames.push({ block: input.subarray(offset + 8, end), size: view.getUint32(offset) });
      offset = end;
    }
    const isFramed = offset === input.length && frames.reduce((sum, frame) => sum + frame.size, 0) === size;
    if (!isFramed) return decompressBlock(input, size);
    return Buffer.concat(frames.map((frame) => decompressBlock(frame.block, frame.size)));
  };
}

function loadZstd(): Decompress {
  const { Decoder }: typeof import("@toondepauw/node-zstd") = require("@toondepauw/node-zstd");
  const decoder = new Decoder();
  return (input, size) => {
    // The decoder takes no limit on its output.
    const { least, most } = zstdSizeRange(input);
    if (size < least || size > most) throw wrongSize();
    checkPieceSize(most);
    return decoder.decodeSync(Buffer.from(input.buffer, input.byteOffset, input.length));
  };
}
