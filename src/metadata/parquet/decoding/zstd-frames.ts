import { corrupt } from "../../auditor/unreadable.js";
import { Cursor } from "../format/cursor.js";

const FRAME_MAGIC = 0xfd2fb528 | 0;
/** Its last four bits are free. */
const SKIPPABLE_MAGIC = 0x184d2a50;
const Block = { raw: 0, repeated: 1, compressed: 2 };
const LARGEST_BLOCK = 2 ** 17;

/** The range of sizes that Zstandard frames can expand to, from their block headers (RFC 8878, section 3.1). */
export function zstdSizeRange(frames: Uint8Array): { least: number; most: number } {
  const cursor = new Cursor(frames);
  let exact = 0;
  let compressedBlocks = 0;
  while (cursor.remaining > 0) {
    const magic = cursor.littleEndian(4);
    if ((magic & ~15) === SKIPPABLE_MAGIC) {
      cursor.skip(cursor.littleEndian(4));
      continue;
    }
    if (magic !== FRAME_MAGIC) throw corrupt("a page is not a Zstandard frame");
    const { checksumBytes } = skipFrameHeader(cursor);
    for (let isLast = false; !isLast; ) {
      const header = cursor.littleEndian(3);
      const type = (header >> 1) & 3;
      const size = header >> 3;
      isLast = (header & 1) === 1;
      if (type === Block.compressed) compressedBlocks++;
      else exact += size;
      cursor.skip(type === Block.repeated ? 1 : size);
    }
    cursor.skip(checksumBytes);
  }
  return { least: exact, most: exact + compressedBlocks * LARGEST_BLOCK };
}

/** The content size in it is optional, and a streaming decoder compares it only at the end. */
function skipFrameHeader(cursor: Cursor): { checksumBytes: number } {
  const descriptor = cursor.byte();
  const isSingleSegment = (descriptor & 32) !== 0;
  const windowBytes = isSingleSegment ? 0 : 1;
  const dictionaryIdBytes = [0, 1, 2, 4][descriptor & 3] as number;
  const contentSizeBytes = [isSingleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6] as number;
  cursor.skip(windowBytes + dictionaryIdBytes + contentSizeBytes);
  return { checksumBytes: descriptor & 4 };
}
