import { createRequire } from "node:module";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { firstLineOf } from "../../../core/errors.js";
import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import { checkPieceSize } from "../../files/read-window.js";
import { release, SMALLEST_RELEASED } from "../../files/release.js";
import { Cursor, viewOf } from "../format/cursor.js";
import { zstdSizeRange } from "./zstd-frames.js";

/** The output is the caller's to keep, unless the column is not compressed: then it is the input. */
export type Decompress = (input: Uint8Array, size: number) => Uint8Array;

export const CODECS = ["UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW"] as const;
type Codec = (typeof CODECS)[number];

/** Neither Snappy nor LZ4 can expand further, so a larger stated size is refused before it is allocated. */
const HIGHEST_LZ_RATIO = 256;

const DECOMPRESSORS: Partial<Record<Codec, Decompress>> = {
  UNCOMPRESSED: (input) => input,
  SNAPPY: checked(expandSnappy),
  GZIP: checked((input, size) => gunzipSync(input, zlibOptions(size))),
  BROTLI: checked((input, size) => brotliDecompressSync(input, zlibOptions(size))),
  LZ4: checked(expandHadoopLz4),
  LZ4_RAW: checked(expandLz4),
  ZSTD: checked(expandZstd),
};

export function decompressorFor(number: number): Decompress {
  const codec = CODECS[number];
  const decompress = codec && DECOMPRESSORS[codec];
  if (!decompress) throw new Unreadable("unsupported", `${codec ?? "its"} compression is not supported`);
  return decompress;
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

const LARGEST_COPIED = 2 ** 24;
const releasable = new WeakSet<ArrayBufferLike>();
let snappy: typeof import("snappy") | undefined;

export function expandSnappy(input: Uint8Array): Uint8Array {
  const size = new Cursor(input).varint();
  if (size > input.length * HIGHEST_LZ_RATIO) throw wrongSize();
  checkPieceSize(size);
  snappy ??= loaded<typeof import("snappy")>("snappy");
  // The library's own buffer cannot be released, and a copy costs less than fresh memory does.
  const copyOutputData = size >= SMALLEST_RELEASED && size <= LARGEST_COPIED;
  const output = snappy.uncompressSync(input, { copyOutputData }) as Buffer;
  if (copyOutputData) releasable.add(output.buffer);
  return output;
}

/** Says that a codec's output, of which `bytes` is a part, is no longer needed. */
export function recycle(bytes: Uint8Array): void {
  if (releasable.delete(bytes.buffer)) release(bytes);
}

let lz4: typeof import("lz4-napi") | undefined;

function expandLz4(input: Uint8Array, size: number): Uint8Array {
  if (size > input.length * HIGHEST_LZ_RATIO) throw wrongSize();
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32LE(size);
  lz4 ??= loaded<typeof import("lz4-napi")>("lz4-napi");
  return lz4.uncompressSync(Buffer.concat([prefix, input]));
}

/** The deprecated LZ4 codec means Hadoop's frames to some writers and a bare block to others. */
function expandHadoopLz4(input: Uint8Array, size: number): Uint8Array {
  const view = viewOf(input);
  const frames: { block: Uint8Array; size: number }[] = [];
  let offset = 0;
  while (offset + 8 <= input.length) {
    const end = offset + 8 + view.getUint32(offset + 4);
    frames.push({ block: input.subarray(offset + 8, end), size: view.getUint32(offset) });
    offset = end;
  }
  const isFramed = offset === input.length && frames.reduce((sum, frame) => sum + frame.size, 0) === size;
  return isFramed ? Buffer.concat(frames.map((frame) => expandLz4(frame.block, frame.size))) : expandLz4(input, size);
}

let zstd: import("@toondepauw/node-zstd").Decoder | undefined;

export function expandZstd(input: Uint8Array, size?: number): Uint8Array {
  // The decoder takes no limit on its output.
  const { least, most } = zstdSizeRange(input);
  if (size !== undefined && (size < least || size > most)) throw wrongSize();
  checkPieceSize(most);
  zstd ??= new (loaded<typeof import("@toondepauw/node-zstd")>("@toondepauw/node-zstd").Decoder)();
  return zstd.decodeSync(Buffer.from(input.buffer, input.byteOffset, input.length));
}

/** A native codec is loaded when a file first needs it. */
function loaded<Library>(name: string): Library {
  try {
    return createRequire(import.meta.url)(name);
  } catch (error) {
    throw new Unreadable("unsupported", `the codec ${name} did not load (${firstLineOf(error)})`);
  }
}
