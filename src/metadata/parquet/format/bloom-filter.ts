import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import type { ReadWindow } from "../../files/read-window.js";
import { viewOf } from "./cursor.js";
import { readHeader } from "./page-header.js";
import { highHalf, lowHalf, xxh64 } from "./xxh64.js";

const BLOCK_BYTES = 32;

/** A split block Bloom filter over the plain encoding of values. */
export class BloomFilter {
  private readonly blocks: number;

  private constructor(private readonly bits: DataView) {
    this.blocks = bits.byteLength / BLOCK_BYTES;
  }

  static async read(window: ReadWindow, offset: number): Promise<BloomFilter> {
    const { header, length } = await readHeader(window, offset);
    const size = header.int(1) ?? 0;
    if (size <= 0 || size % BLOCK_BYTES !== 0) throw corrupt("its size is not a whole number of blocks");
    if ([2, 3, 4].some((id) => header.struct(id)?.member !== 1)) {
      throw new Unreadable("unsupported", "its algorithm, hash or compression is unknown");
    }
    return new BloomFilter(viewOf(await window.copy(offset + length, size)));
  }

  mayContain(view: DataView, start: number, end: number): boolean {
    xxh64(view, start, end);
    return blockHas(this.bits, scale(highHalf(), this.blocks) * BLOCK_BYTES, lowHalf());
  }
}

/** The upper 32 bits of the unsigned product, from halves that stay exact in a double. */
function scale(hash: number, blocks: number): number {
  const carry = (((hash & 0xffff) * blocks) / 0x10000) | 0;
  return (((hash >>> 16) * blocks + carry) / 0x10000) | 0;
}

/** Each of the format's eight salts picks one bit of one word. Written out, this is twice as fast as a loop. */
function blockHas(bits: DataView, block: number, key: number): boolean {
  const found =
    (bits.getInt32(block, true) >> (Math.imul(key, 0x47b6137b) >>> 27)) &
    (bits.getInt32(block + 4, true) >> (Math.imul(key, 0x44974d91) >>> 27)) &
    (bits.getInt32(block + 8, true) >> (Math.imul(key, 0x8824ad5b) >>> 27)) &
    (bits.getInt32(block + 12, true) >> (Math.imul(key, 0xa2b7289d) >>> 27)) &
    (bits.getInt32(block + 16, true) >> (Math.imul(key, 0x705495c7) >>> 27)) &
    (bits.getInt32(block + 20, true) >> (Math.imul(key, 0x2df1424b) >>> 27)) &
    (bits.getInt32(block + 24, true) >> (Math.imul(key, 0x9efc4947) >>> 27)) &
    (bits.getInt32(block + 28, true) >> (Math.imul(key, 0x5c6bfb31) >>> 27));
  return (found & 1) === 1;
}
