import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import type { ReadWindow } from "../../files/read-window.js";
import { BATCH, type Values } from "../decoding/values.js";
import { readHeader } from "./page-header.js";
import { xxh64 } from "./xxh64.js";

const BLOCK_BYTES = 32;
const BLOCK_WORDS = 8;

const hashes = new BigUint64Array(BATCH);
const halves = new Int32Array(hashes.buffer);

/** A split block Bloom filter over the plain encoding of values. */
export class BloomFilter {
  private constructor(private readonly words: Int32Array) {}

  static async read(window: ReadWindow, offset: number): Promise<BloomFilter> {
    const { header, length } = await readHeader(window, offset);
    const size = header.int(1) ?? 0;
    if (size <= 0 || size % BLOCK_BYTES !== 0) throw corrupt("its size is not a whole number of blocks");
    if ([2, 3, 4].some((id) => header.struct(id)?.member !== 1)) {
      throw new Unreadable("unsupported", "its algorithm, hash or compression is unknown");
    }
    return new BloomFilter(new Int32Array((await window.copy(offset + length, size)).buffer));
  }

  /** The index of the first value that the filter denies, or -1. */
  firstDenied(values: Values): number {
    xxh64(values, hashes);
    return firstMissing(this.words, values.count);
  }
}

function firstMissing(words: Int32Array, count: number): number {
  const blocks = (words.length / BLOCK_WORDS) | 0;
  for (let i = 0; i < count; i++) {
    if (!blockHas(words, scale(halves[2 * i + 1] as number, blocks) * BLOCK_WORDS, halves[2 * i] as number)) return i;
  }
  return -1;
}

/** The upper 32 bits of the unsigned product, from halves that stay exact in a double. */
function scale(hash: number, blocks: number): number {
  if (blocks < 0x10000) return (Math.imul(hash >>> 16, blocks) + (Math.imul(hash & 0xffff, blocks) >>> 16)) >>> 16;
  const carry = (((hash & 0xffff) * blocks) / 0x10000) | 0;
  return (((hash >>> 16) * blocks + carry) / 0x10000) | 0;
}

/** Each of the format's eight salts picks one bit of one word. Written out, this is twice as fast as a loop. */
function blockHas(words: Int32Array, block: number, key: number): boolean {
  const found =
    ((words[block] as number) >> (Math.imul(key, 0x47b6137b) >>> 27)) &
    ((words[block + 1] as number) >> (Math.imul(key, 0x44974d91) >>> 27)) &
    ((words[block + 2] as number) >> (Math.imul(key, 0x8824ad5b) >>> 27)) &
    ((words[block + 3] as number) >> (Math.imul(key, 0xa2b7289d) >>> 27)) &
    ((words[block + 4] as number) >> (Math.imul(key, 0x705495c7) >>> 27)) &
    ((words[block + 5] as number) >> (Math.imul(key, 0x2df1424b) >>> 27)) &
    ((words[block + 6] as number) >> (Math.imul(key, 0x9efc4947) >>> 27)) &
    ((words[block + 7] as number) >> (Math.imul(key, 0x5c6bfb31) >>> 27));
  return (found & 1) === 1;
}
