import type { Values } from "../decoding/values.js";

// V8 compiles BigInt arithmetic to plain 64-bit instructions where the results are cut to 64 bits. It allocates a BigInt
// that is passed, returned or carried round a loop, so the steps share these registers instead.
const registers = new BigUint64Array(6);
const HASH = 4;
const WORD = 5;

const PRIME_1 = 0x9e3779b185ebca87n;
const PRIME_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME_3 = 0x165667b19e3779f9n;
const PRIME_4 = 0x85ebca77c2b2ae63n;
const PRIME_5 = 0x27d4eb2f165667c5n;
const START_OF_4 = PRIME_5 + 4n;
const START_OF_8 = PRIME_5 + 8n;

const STRIPE_BYTES = 32;
/** The first four registers each take every fourth word of a long value. */
const LANES = 4;
const LANE_SEEDS = BigUint64Array.of(PRIME_1 + PRIME_2, PRIME_2, 0n, -PRIME_1);

/**
 * XXH64 with seed 0 of each value, which lies between its start and its end. A call into a library costs several times as
 * much as hashing a short value.
 */
export function xxh64({ view, starts, ends, count }: Values, hashes: BigUint64Array): void {
  for (let i = 0; i < count; i++) {
    const start = starts[i] as number;
    const end = ends[i] as number;
    // Most values are numbers. Their steps are written out, since a trip through the registers costs as much as a step.
    if (end - start === 8) {
      const stored = BigInt(view.getUint32(start, true)) | (BigInt(view.getInt32(start + 4, true)) << 32n);
      const word = BigInt.asUintN(64, stored * PRIME_2);
      const hash = BigInt.asUintN(64, START_OF_8 ^ (((word << 31n) | (word >> 33n)) * PRIME_1));
      hashes[i] = BigInt.asUintN(64, ((hash << 27n) | (hash >> 37n)) * PRIME_1 + PRIME_4);
    } else if (end - start === 4) {
      const hash = BigInt.asUintN(64, START_OF_4 ^ (BigInt(view.getUint32(start, true)) * PRIME_1));
      hashes[i] = BigInt.asUintN(64, ((hash << 23n) | (hash >> 41n)) * PRIME_2 + PRIME_3);
    } else {
      mix(view, start, end);
      hashes[i] = registers[HASH] as bigint;
    }
  }
  avalanche(hashes, count);
}

function mix(view: DataView, start: number, end: number): void {
  let at = start;
  if (end - start >= STRIPE_BYTES) at = mixStripes(view, start, end);
  else registers[HASH] = PRIME_5;
  registers[HASH] = BigInt.asUintN(64, (registers[HASH] as bigint) + BigInt((end - start) | 0));
  for (; at + 8 <= end; at += 8) {
    loadWord(view, at);
    mixWord();
  }
  if (at < end) mixTail(view, at, end);
}

/** Faster than `getBigUint64`, which V8 does not inline. */
function loadWord(view: DataView, at: number): void {
  const low = BigInt(view.getUint32(at, true));
  registers[WORD] = BigInt.asUintN(64, low | (BigInt(view.getInt32(at + 4, true)) << 32n));
}

/** Returns the offset after the last whole stripe. */
function mixStripes(view: DataView, start: number, end: number): number {
  for (let lane = 0; lane < LANES; lane++) registers[lane] = LANE_SEEDS[lane] as bigint;
  const stripesEnd = end - ((end - start) % STRIPE_BYTES);
  for (let at = start, lane = 0; at < stripesEnd; at += 8, lane = (lane + 1) % LANES) {
    loadWord(view, at);
    const sum = BigInt.asUintN(64, (registers[lane] as bigint) + (registers[WORD] as bigint) * PRIME_2);
    registers[lane] = BigInt.asUintN(64, ((sum << 31n) | (sum >> 33n)) * PRIME_1);
  }
  mergeLanes();
  return stripesEnd;
}

function mergeLanes(): void {
  const a = registers[0] as bigint;
  const b = registers[1] as bigint;
  const c = registers[2] as bigint;
  const d = registers[3] as bigint;
  registers[HASH] = BigInt.asUintN(
    64,
    ((a << 1n) | (a >> 63n)) + ((b << 7n) | (b >> 57n)) + ((c << 12n) | (c >> 52n)) + ((d << 18n) | (d >> 46n)),
  );
  for (let lane = 0; lane < LANES; lane++) {
    absorb(lane);
    registers[HASH] = BigInt.asUintN(64, (registers[HASH] as bigint) * PRIME_1 + PRIME_4);
  }
}

function absorb(register: number): void {
  const word = BigInt.asUintN(64, (registers[register] as bigint) * PRIME_2);
  registers[HASH] = BigInt.asUintN(64, (registers[HASH] as bigint) ^ (((word << 31n) | (word >> 33n)) * PRIME_1));
}

function mixWord(): void {
  absorb(WORD);
  const hash = registers[HASH] as bigint;
  registers[HASH] = BigInt.asUintN(64, ((hash << 27n) | (hash >> 37n)) * PRIME_1 + PRIME_4);
}

/** The last one to seven bytes. */
function mixTail(view: DataView, start: number, end: number): void {
  let at = start;
  if (at + 4 <= end) {
    const hash = BigInt.asUintN(64, (registers[HASH] as bigint) ^ (BigInt(view.getUint32(at, true)) * PRIME_1));
    registers[HASH] = BigInt.asUintN(64, ((hash << 23n) | (hash >> 41n)) * PRIME_2 + PRIME_3);
    at += 4;
  }
  for (; at < end; at++) {
    const hash = BigInt.asUintN(64, (registers[HASH] as bigint) ^ (BigInt(view.getUint8(at)) * PRIME_5));
    registers[HASH] = BigInt.asUintN(64, ((hash << 11n) | (hash >> 53n)) * PRIME_1);
  }
}

function avalanche(hashes: BigUint64Array, count: number): void {
  for (let i = 0; i < count; i++) {
    const mixed = hashes[i] as bigint;
    const first = BigInt.asUintN(64, (mixed ^ (mixed >> 33n)) * PRIME_2);
    const second = BigInt.asUintN(64, (first ^ (first >> 29n)) * PRIME_3);
    hashes[i] = BigInt.asUintN(64, second ^ (second >> 32n));
  }
}
