import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Encoder } from "@toondepauw/node-zstd";
import fc from "fast-check";
import { expect } from "vitest";
import { Unreadable } from "../../src/metadata/auditor/unreadable.js";
import { Dictionary } from "../../src/metadata/parquet/decoding/dictionary.js";
import { extremesOf } from "../../src/metadata/parquet/decoding/extremes.js";
import { valueReader } from "../../src/metadata/parquet/decoding/value-reader.js";
import { zstdSizeRange } from "../../src/metadata/parquet/decoding/zstd-frames.js";
import { Cursor } from "../../src/metadata/parquet/format/cursor.js";
import { Encoding } from "../../src/metadata/parquet/format/page-header.js";
import { readStruct } from "../../src/metadata/parquet/format/thrift.js";
import { Forgery } from "../support/forgery.js";
import { writeQuery } from "../support/parquet.js";
import { randomTable, writeRandomTable } from "../support/random-table.js";
import { save } from "../support/save.js";
import { scratchFolders } from "../support/scratch.js";
import { fuzz, orRefusal, SEED } from "./fuzz.js";
import { mutateBytes, mutateThrift } from "./mutations.js";
import { expectReports } from "./report.js";

const folder = scratchFolders()();
const damaged = join(folder, "damaged");

// Between them: every encoding and codec, both versions of pages, nesting, page indexes and bloom filters.
const valid = fc
  .sample(randomTable, { seed: SEED, numRuns: 30 })
  .map((table, at) => writeRandomTable(join(folder, `${at}`), table));
for (const options of ["zstd", "lz4_raw", "uncompressed", "uncompressed, PARQUET_VERSION v2"]) {
  const query = "SELECT i, i / 7 AS f, 'n' || i % 3 AS s, [i, NULL] AS l, i % 2 = 0 AS b FROM range(40) t(i)";
  valid.push(await writeQuery(join(folder, options), query, `COMPRESSION ${options}`));
}

fuzz("any bytes of a file", 150, (random) =>
  expectReports(save(damaged, mutateBytes(random, readFileSync(random.pick(valid))))),
);

fuzz("pages, indexes and bloom filters under a sound footer", 200, (random) => {
  const file = new Forgery(random.pick(valid));
  file.body = mutateBytes(random, file.body);
  return expectReports(file.save(damaged));
});

fuzz("the fields of a footer and of a page index", 150, (random) => {
  const file = new Forgery(random.pick(valid));
  const index = random.pick(["columnIndex", "offsetIndex", undefined]);
  if (index && file.hasIndex(index)) file.editIndex(index, (fields) => mutateThrift(random, fields));
  else mutateThrift(random, file.footer);
  return expectReports(file.save(damaged));
});

fuzz("random Thrift", 1000, (random) => orRefusal(Unreadable, () => readStruct(new Cursor(random.bytes(60)))));

const TYPES = [
  ["BOOLEAN", 1, "boolean"],
  ["INT32", 4, "int32"],
  ["INT64", 8, "uint64"],
  ["INT96", 12, "int96"],
  ["DOUBLE", 8, "float64"],
  ["BYTE_ARRAY", 0, "bytes"],
  ["FIXED_LEN_BYTE_ARRAY", 3, "big-endian"],
].map(([physical, width, layout]) => ({ physical, width, layout }));
/** Blocks of 128 in 4 miniblocks, and 100 values. Random bytes would seldom get past it. */
const DELTA_HEADER = [0x80, 1, 4, 100];

fuzz("random bytes in each encoding give only values that lie within their buffer", 3000, async (random) => {
  const type = random.pick(TYPES);
  const bytes = Uint8Array.from([...random.pick([[], DELTA_HEADER]), ...random.bytes(200)]);
  // DataView's own bounds check is one of the decoders' checks.
  const values = await orRefusal([Unreadable, RangeError], () => {
    const dictionary = new Dictionary(new Uint8Array(96), random.below(8), type, random.below(2) === 0);
    return valueReader(bytes, random.pick(Object.values(Encoding)), type, dictionary)(random.pick([1, 9, 100, 8192]));
  });
  if (!values?.count) return;
  const { starts, ends, count } = values;
  expect(
    starts.subarray(0, count).every((start, at) => start >= 0 && start <= ends[at] && ends[at] <= values.bytes.length),
  ).toBe(true);
  expect(extremesOf(values, type.layout).max).toBeLessThan(count);
});

const encoder = new Encoder(3);

fuzz("Zstandard frames", 300, (random) => {
  const content = Buffer.concat(Array(random.pick([1, 9, 900])).fill(random.bytes(300)));
  const frame = encoder.encodeSync(content);
  const { least, most } = zstdSizeRange(frame);
  expect(least <= content.length && content.length <= most).toBe(true);
  return orRefusal(Unreadable, () => zstdSizeRange(mutateBytes(random, frame)));
});
