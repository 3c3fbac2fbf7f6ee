import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import type { ReadWindow } from "../../files/read-window.js";
import { viewOf } from "./cursor.js";
import { readHeader } from "./page-header.js";
import { highHalf, lowHalf, xxh64 } from "./xxh64.js";

const BLOCK_BYTES = 32;
const SALTS = Int32Array.of(
  0x47b6137b,
  0x44974d91,
  0x8824ad5b,
  0xa2b7289d,
  0x705495c7,
  0x2df1424b,
  0x9efc4947,
  0x5c6bfb31,
);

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
    const { bits, blocks } = this;
    xxh64(view, start, end);
    const high = highHalf();
    // The high half of the hash times the number of blocks, over 2^32, in two steps that stay exact in a double.
    const carry = ((high & 0xffff) * blocks * 2 ** -16) | 0;
    const block = (((high >>> 16) * blocks + carry) * 2 ** -16) | 0;
    const key = lowHalf();
    let found = 1;
    for (let word = 0, at = block * BLOCK_BYTES; word < 8; word++, at += 4) {
      found &= bits.getInt32(at, true) >> (Math.imul(key, SALTS[word] as number) >>> 27);
    }
    return found === 1;
  }
}
