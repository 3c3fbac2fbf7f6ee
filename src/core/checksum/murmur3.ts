const C1 = 0x239b961b;
const C2 = 0xab0e9789;
const C3 = 0x38b34ae5;
const C4 = 0xa1e38b93;

export const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));

export function avalanche(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/**
 * Austin Appleby's MurmurHash3 x86_128 with seed 0, over whole 16-byte blocks, into four words. Libraries allocate a
 * string or a bigint for each hash, which costs more than hashing a row.
 */
export function murmur3(input: DataView, length: number, output: Int32Array): void {
  let h1 = 0;
  let h2 = 0;
  let h3 = 0;
  let h4 = 0;
  for (let at = 0; at < length; at += 16) {
    h1 ^= Math.imul(rotate(Math.imul(input.getInt32(at, true), C1), 15), C2);
    h1 = (Math.imul((rotate(h1, 19) + h2) | 0, 5) + 0x561ccd1b) | 0;
    h2 ^= Math.imul(rotate(Math.imul(input.getInt32(at + 4, true), C2), 16), C3);
    h2 = (Math.imul((rotate(h2, 17) + h3) | 0, 5) + 0x0bcaa747) | 0;
    h3 ^= Math.imul(rotate(Math.imul(input.getInt32(at + 8, true), C3), 17), C4);
    h3 = (Math.imul((rotate(h3, 15) + h4) | 0, 5) + 0x96cd1c35) | 0;
    h4 ^= Math.imul(rotate(Math.imul(input.getInt32(at + 12, true), C4), 18), C1);
    h4 = (Math.imul((rotate(h4, 13) + h1) | 0, 5) + 0x32ac3b17) | 0;
  }
  h1 = ((h1 ^ length) + (h2 ^ length) + (h3 ^ length) + (h4 ^ length)) | 0;
  h2 = avalanche(((h2 ^ length) + h1) | 0);
  h3 = avalanche(((h3 ^ length) + h1) | 0);
  h4 = avalanche(((h4 ^ length) + h1) | 0);
  h1 = (avalanche(h1) + h2 + h3 + h4) | 0;
  output[0] = h1;
  output[1] = h2 + h1;
  output[2] = h3 + h1;
  output[3] = h4 + h1;
}
