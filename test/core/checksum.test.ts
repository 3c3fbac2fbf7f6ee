import { readFileSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import murmur from "murmurhash3js-revisited";
import { expect, test } from "vitest";
import { Checksum } from "../../src/core/checksum/checksum.js";
import { murmur3 } from "../../src/core/checksum/murmur3.js";
import { ChunkBatch } from "../../src/engines/duckdb/results/chunk-batch.js";

const connection = await (await DuckDBInstance.create()).connect();

async function checksumOf(sql) {
  const checksum = new Checksum();
  for await (const chunk of await connection.stream(sql)) checksum.add(new ChunkBatch(chunk));
  return checksum;
}

test("the hash is MurmurHash3 x86_128", () => {
  const blocks = fc.nat(8).chain((count) => fc.uint8Array({ minLength: 16 * count, maxLength: 16 * count }));
  const property = fc.property(blocks, (bytes) => {
    const words = new Int32Array(4);
    murmur3(new DataView(bytes.buffer), bytes.length, words);
    const hex = Array.from(words, (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
    expect(hex).toBe(murmur.x86.hash128(bytes));
  });
  fc.assert(property, { seed: 1 });
});

const documented = readFileSync(new URL("../../docs/checksum.md", import.meta.url), "utf8");
const vectors = [...documented.matchAll(/^\| `(SELECT .*?)` \| (.*?) \| `(v1:\w+)` \|$/gm)];

test("the documented vectors follow from their bytes, and from their SQL", async () => {
  expect(vectors.length).toBeGreaterThan(10);
  for (const [, sql, encoded, expected] of vectors) {
    const lanes = new Uint32Array(4);
    for (const [, hex] of encoded.matchAll(/`([\da-f ]+)`/g)) {
      const bytes = Buffer.from(hex.replaceAll(" ", ""), "hex");
      const hash = murmur.x86.hash128(Buffer.concat([bytes], Math.ceil(bytes.length / 16) * 16));
      for (let lane = 0; lane < 4; lane++) lanes[lane] += Number.parseInt(hash.slice(8 * lane, 8 * lane + 8), 16);
    }
    expect(`v1:${Array.from(lanes, (lane) => lane.toString(16).padStart(8, "0")).join("")}`, sql).toBe(expected);
    expect((await checksumOf(sql)).value, sql).toBe(expected);
  }
});

test("order does not matter, and duplicates do", async () => {
  const of = (values) => checksumOf(`SELECT unnest([${values}]::INT[])`);
  const lists = fc.array(fc.nat(2), { maxLength: 4 });
  const property = fc.asyncProperty(lists, lists, async (a, b) => {
    const [first, second] = [await of(a), await of(b)];
    expect(first.value === second.value).toBe(a.toSorted().join() === b.toSorted().join());
    expect(first.order === second.order).toBe(a.join() === b.join());
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test("values that differ at all get different checksums", async () => {
  const values = [
    ...["NULL", "''", "[]::INT[]", "[NULL]::INT[]", "[[]]::INT[][]", "''::BLOB", "0", "0.0::DOUBLE", "false", "'0'"],
    ...[
      "9007199254740992",
      "9007199254740993",
      "-1",
      "18446744073709551615::UBIGINT",
      "4294967295",
      "1::HUGEINT << 100",
    ],
    ...["0.1::DOUBLE", "0.1::FLOAT", "0.1", "1.0000000000000000000000000001", "1.0000000000000000000000000002"],
    ...["'2027-01-01 00:00:00.000000001'::TIMESTAMP_NS", "'2027-01-01 00:00:00.000000002'::TIMESTAMP_NS"],
    ...["'a', 'bc'", "'ab', 'c'", "'a' || chr(0)", "'a'", "'é'", "'ǩ'", "repeat('x', 5000)", "repeat('x', 5001)"],
    ...["[[1], [2]]", "[[1, 2]]", "{a: NULL}", "{a: 1}", "MAP {1: 2}", "MAP {2: 1}", "'\\xFF'::BLOB", "'\\xFE'::BLOB"],
    ...[
      "INTERVAL 1 DAY",
      "INTERVAL 1 MONTH",
      "1::VARIANT, 1",
      "'1'::VARIANT, 1",
      "union_value(a := 1)",
      "union_value(b := 1)",
    ],
  ];
  const checksums = new Set();
  for (const value of values) checksums.add((await checksumOf(`SELECT ${value}`)).value);
  expect(checksums.size).toBe(values.length);
});

test.each([
  ["1::TINYINT", "1::HUGEINT"],
  ["-5::INT", "-5::BIGINT"],
  ["0.0::DOUBLE", "-0.0::DOUBLE"],
  ["'nan'::DOUBLE", "-'nan'::DOUBLE"],
  ["1 AS a", "1 AS b"],
])("%s and %s are the same value", async (a, b) => {
  expect((await checksumOf(`SELECT ${a}`)).value).toBe((await checksumOf(`SELECT ${b}`)).value);
});

test("every type that DuckDB has tells its least value, its greatest and NULL apart", async () => {
  const columns = (await connection.run("FROM test_all_types()")).columnNames();
  expect(columns.length).toBeGreaterThan(40);
  for (const column of columns) {
    const hashes = new Set();
    const [chunk] = await (await connection.run(`SELECT "${column}" FROM test_all_types()`)).fetchAllChunks();
    new Checksum().add(new ChunkBatch(chunk), (hash) => hashes.add(hash.join()));
    const { length } = (
      await connection.runAndReadAll(`SELECT DISTINCT "${column}"::TEXT FROM test_all_types()`)
    ).getRows();
    expect(hashes.size, column).toBe(length);
  }
});
