import { endianness } from "node:os";
import type { XXHashAPI } from "xxhash-wasm";
import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import type { ReadWindow } from "../../files/read-window.js";
import { viewOf } from "./cursor.js";
import { readHeader } from "./page-header.js";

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
const LONGEST_SHORT_VALUE = 32;

let xxhash: Promise<XXHashAPI> | undefined;
const digest = new BigUint64Array(1);
const halves = new Int32Array(digest.buffer);
const [LOW, HIGH] = endianness() === "LE" ? [0, 1] : [1, 0];
/** An array for each length: copying a short value is cheaper than making a view of it. */
const shortValues = Array.from({ length: LONGEST_SHORT_VALUE + 1 }, (_, length) => new Uint8Array(length));

/** A split block Bloom filter over the plain encoding of values. */
export class BloomFilter {
  private readonly blocks: number;

  private constructor(
    private readonly bits: DataView,
    private readonly hash: XXHashAPI["h64Raw"],
  ) {
    this.blocks = bits.byteLength / BLOCK_BYTES;
  }

  static async read(window: ReadWindow, offset: number): Promise<BloomFilter> {
    const { header, length } = await readHeader(window, offset);
    const size = header.int(1) ?? 0;
    if (size <= 0 || size % BLOCK_BYTES !== 0) throw corrupt("its size is not a whole number of blocks");
    if ([2, 3, 4].some((id) => header.struct(id)?.member !== 1)) {
      throw new Unreadable("unsupported", "its algorithm, hash or compression is unknown");
    }
    xxhash ??= import("xxhash-wasm").then((module) => module.default());
    return new BloomFilter(viewOf(await window.copy(offset + length, size)), (await xxhash).h64Raw);
  }

  mayContain(bytes: Uint8Array, start: number, end: number): boolean {
    const short = shortValues[end - start];
    if (short) for (let i = 0; i < short.length; i++) short[i] = bytes[start + i] as number;
    digest[0] = this.hash(short ?? bytes.subarray(start, end));
    const high = halves[HIGH] as number;
    // The high half of the hash times the number of blocks, over 2^32, in two steps that stay exact in a double.
    const carry = Math.floor(((high & 0xffff) * this.blocks) / 2 ** 16);
    const block = Math.floor(((high >>> 16) * this.blocks + carry) / 2 ** 16);
    const key = halves[LOW] as number;
    for (let word = 0; word < 8; word++) {
      const bit = 1 << (Math.imul(key, SALTS[word] as number) >>> 27);
      if ((this.bits.getInt32(block * BLOCK_BYTES + word * 4, true) & bit) === 0) return false;
    }
    return true;
  }
}
