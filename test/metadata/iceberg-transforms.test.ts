import fc from "fast-check";
import murmur from "murmurhash3js-revisited";
import { expect, test } from "vitest";
import { parseValue } from "../../src/metadata/auditor/parse-value.js";
import { transformOf } from "../../src/metadata/iceberg/transforms.js";

const timestamp = (fractionDigits) => ({ name: "timestamp", fractionDigits, utc: true });
const apply = (transform, text, type) => transformOf(transform, type).apply(parseValue(text, type));
const WHOLE_HASH = `bucket[${2 ** 31}]`;

test.each([
  ["34", { name: "integer" }, 2017239379],
  ["14.20", { name: "decimal", scale: 2 }, -500754589],
  ["2017-11-16", { name: "date" }, -653330422],
  ["22:31:08", { name: "time", fractionDigits: 6 }, -662762989],
  ["2017-11-16T14:31:08.000001-08:00", timestamp(6), -1207196810],
  ["2017-11-16T22:31:08.000001001", timestamp(9), -1207196810],
  ["iceberg", { name: "text" }, 1210000089],
  ["f79c3e09-677c-4bbd-a479-3f349cb785e7", { name: "uuid" }, 1488055340],
])("%s hashes as in the specification", (text, type, hash) => {
  expect(apply(WHOLE_HASH, text, type)).toBe(BigInt(hash & 0x7fffffff));
});

test("bytes hash as in another MurmurHash3", () => {
  const { apply } = transformOf(WHOLE_HASH, { name: "binary" });
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => apply(bytes) === BigInt(murmur.x86.hash32(bytes) & 0x7fffffff)),
    { seed: 8 },
  );
});

test.each([
  ["truncate[10]", "-1", { name: "integer" }, -10n],
  ["truncate[50]", "10.65", { name: "decimal", scale: 2 }, 1050n],
  ["truncate[2]", "é😀z", { name: "text" }, Buffer.from("é😀")],
  ["year", "1969-12-31", { name: "date" }, -1n],
  ["month", "2400-02-29T23:59:59", timestamp(6), 5161n],
  ["day", "1969-12-31T23:59:59.999999", timestamp(6), -1n],
  ["hour", "1970-01-02T01:00:00", timestamp(9), 25n],
])("%s of %s rounds down", (transform, text, type, expected) => {
  expect(apply(transform, text, type)).toEqual(expected);
});
