import fc from "fast-check";
import { ByteWriter } from "hyparquet-writer";
import { deltaBinaryPack, deltaByteArray, deltaLengthByteArray } from "hyparquet-writer/src/delta.js";
import { expect, test } from "vitest";
import xxhash from "xxhash-wasm";
import { PackedBits } from "../../src/metadata/parquet/decoding/bit-packing.js";
import { extremesOf } from "../../src/metadata/parquet/decoding/extremes.js";
import { levelsV1 } from "../../src/metadata/parquet/decoding/levels.js";
import { plainReader } from "../../src/metadata/parquet/decoding/plain.js";
import { valueReader } from "../../src/metadata/parquet/decoding/value-reader.js";
import { BATCH } from "../../src/metadata/parquet/decoding/values.js";
import { Cursor, viewOf } from "../../src/metadata/parquet/format/cursor.js";
import { Encoding } from "../../src/metadata/parquet/format/page-header.js";
import { xxh64 } from "../../src/metadata/parquet/format/xxh64.js";
import { int32, int64 } from "../support/forgery.js";

const seed = Number(process.env.SEED ?? 20_260_101);

test("XXH64 agrees with the reference, before and after V8 optimises it", async () => {
  const { h64Raw } = await xxhash();
  const [bytes] = fc.sample(fc.uint8Array({ minLength: 2000, maxLength: 2000 }), { seed, numRuns: 1 });
  const view = viewOf(bytes);
  const wrong = [];
  const hashes = new BigUint64Array(1);
  for (let round = 0; round < 200_000; round++) {
    const start = round % 1801;
    const end = start + (round % 131);
    xxh64({ view, starts: [start], ends: [end], count: 1 }, hashes);
    if (hashes[0] !== h64Raw(bytes.subarray(start, end))) wrong.push({ start, end });
  }
  expect(wrong.slice(0, 3)).toEqual([]);
});

/** Cuts of one stem with short tails: long shared prefixes, ties, and zeros that look like padding. */
const someBytes = (maxLength) => fc.array(fc.constantFrom(0, 1, 127, 128, 255), { maxLength, size: "max" });
const similarStrings = fc
  .tuple(someBytes(24), fc.array(fc.tuple(fc.nat(80), someBytes(6)), { minLength: 1, maxLength: 40, size: "max" }))
  .map(([stem, parts]) => parts.map(([cut, tail]) => Buffer.from([...stem.slice(0, cut), ...tail])));

test("the extremes of byte strings are those of a sort", () => {
  const property = fc.property(similarStrings, (strings) => {
    const page = new Uint8Array(Buffer.concat(strings.flatMap((string) => [int32(string.length), string])));
    const { min, max } = extremesOf(plainReader(page, 0)(strings.length), "bytes");
    const sorted = strings.toSorted(Buffer.compare);
    expect([strings[min], strings[max]]).toEqual([sorted[0], sorted.at(-1)]);
  });
  fc.assert(property, { seed, numRuns: 1000 });
});

/** Encodes with another library, and decodes seven values at a time, so that state is carried between batches. */
function roundTrip(encode, data, encoding, type) {
  const writer = new ByteWriter();
  encode(writer, data);
  const read = valueReader(new Uint8Array(writer.getBuffer()), encoding, type, undefined);
  const decoded = [];
  while (decoded.length < data.length) {
    const { bytes, starts, ends, count } = read(Math.min(7, data.length - decoded.length));
    for (let i = 0; i < count; i++) decoded.push(Buffer.from(bytes.subarray(starts[i], ends[i])));
  }
  return decoded;
}

test.each([
  ["DELTA_LENGTH_BYTE_ARRAY", deltaLengthByteArray, Encoding.deltaLengthByteArray],
  ["DELTA_BYTE_ARRAY", deltaByteArray, Encoding.deltaByteArray],
])("%s gives back what was written", (_, encode, encoding) => {
  const property = fc.property(similarStrings, (strings) => {
    expect(roundTrip(encode, strings, encoding, { physical: "BYTE_ARRAY", width: 0 })).toEqual(strings);
  });
  fc.assert(property, { seed, numRuns: 200 });
});

test("DELTA_BINARY_PACKED gives back 64-bit integers whose differences have any width", () => {
  const integers = fc.array(fc.bigInt(-(2n ** 61n), 2n ** 61n), { minLength: 1, maxLength: 200, size: "max" });
  const property = fc.property(integers, fc.bigInt(0n, 61n), (wide, shift) => {
    const data = wide.map((value) => value >> shift);
    const decoded = roundTrip(deltaBinaryPack, data, Encoding.deltaBinaryPacked, { physical: "INT64", width: 8 });
    expect(Buffer.concat(decoded).equals(Buffer.concat(data.map(int64)))).toBe(true);
  });
  fc.assert(property, { seed, numRuns: 200 });
});

test("BIT_PACKED levels are read from the highest bit down, and have no length before them", () => {
  // The format's own example, 0 to 7 in three bits each, and then a byte of the values.
  const page = new Cursor(Uint8Array.of(0b00000101, 0b00111001, 0b01110111, 42));
  const levels = levelsV1(page, Encoding.bitPacked, 7, 8);
  const target = new Int32Array(BATCH);
  levels.read(target, 3);
  levels.read(target.subarray(3), 5);
  expect([...target.subarray(0, 8)]).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  expect([...page.rest()]).toEqual([42]);
  expect(() => levelsV1(new Cursor(Uint8Array.of(0)), Encoding.bitPacked, 7, 8)).toThrow("the bytes end");
});

test("packed integers of any width are read up to the last byte, in pieces of any length", () => {
  const bytes = fc.uint8Array({ minLength: 4, maxLength: 120, size: "max" });
  const property = fc.property(bytes, fc.integer({ min: 1, max: 32 }), fc.nat(50), (packed, width, split) => {
    const all = BigInt(`0x${Buffer.from(packed).reverse().toString("hex")}`);
    const expected = Int32Array.from({ length: Math.floor((packed.length * 8) / width) }, (_, i) =>
      Number(BigInt.asUintN(width, all >> BigInt(i * width))),
    );
    const reader = new PackedBits(viewOf(packed), width);
    const found = new Int32Array(expected.length);
    const first = Math.min(split, found.length);
    reader.unpack(found, 0, first, 0);
    reader.unpack(found, first, found.length - first, 0);
    expect(found.join()).toBe(expected.join());
  });
  fc.assert(property, { seed, numRuns: 500 });
});
