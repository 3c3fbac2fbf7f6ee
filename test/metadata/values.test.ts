import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { auditPath } from "../../src/metadata/audit-path.js";
import { double, Field, forge, int32, int64 } from "../support/forgery.js";
import { duckdb, writeColumns, writeQuery } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();
const newFile = () => join(scratch(), "data.parquet");
const doubles = (data, options = {}) => writeColumns(newFile(), [{ name: "v", type: "DOUBLE", data, ...options }]);

describe("files that DuckDB wrote", () => {
  const query = `
    SELECT i % 2 = 0 AS flag, (i % 100 - 50)::TINYINT AS tiny, hash(i) AS unsigned, (hash(i) >> 32)::UINTEGER AS u32,
           (hash(i) >> 1)::BIGINT * (i % 3 - 1) AS wide, nullif(i % 7, 0) / 4 AS sparse, (i / 8)::FLOAT AS single,
           (i - 4000)::DECIMAL(30, 4) AS money, md5(i::TEXT)::UUID AS id, repeat('é', i % 40) || i % 9 AS text,
           DATE '1969-01-01' + i::INT AS day, to_days(i::INT) AS span, NULL::INT AS nothing,
           [{'a': nullif(i, 5)}, NULL][1:i % 3] AS list, MAP {i: [i::TEXT]} AS map
    FROM range(9000) AS t(i)`;

  test.each([
    "COMPRESSION uncompressed",
    "COMPRESSION snappy, DICTIONARY_SIZE_LIMIT 100000",
    "COMPRESSION zstd, PARQUET_VERSION v2",
    "COMPRESSION lz4_raw, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0",
    "COMPRESSION gzip, ROW_GROUP_SIZE 2048",
  ])("are sound, and their exact bounds are the ones found: %s", async (options) => {
    expect(await auditPath(await writeQuery(newFile(), query, options))).toMatchObject({
      verdict: "sound",
      hazards: [],
    });
  });

  test.each([
    ["UBIGINT", "1", "18446744073709551615"],
    ["DECIMAL(38, 3)", "-0.005", "99999999999999999999999999999999999.999"],
    ["FLOAT", "-0.1", "Infinity"],
    ["DATE", "0001-01-01", "999999-12-31"],
    ["TIME", "00:00:00.000001", "23:59:59.999999"],
    ["TIMESTAMP_NS", "1969-12-31T23:59:59.999999999", "2262-01-01T00:00:00.000000001"],
    ["TIMESTAMPTZ", "1900-01-01T00:00:00.000000Z", "2026-01-01T00:00:00.000001Z"],
    ["UUID", "7fffffff-0000-4000-8000-000000000000", "80000000-0000-4000-8000-000000000000"],
    ["TEXT", "Ａ", "😀"],
    ["BOOLEAN", "false", "true"],
  ])("show %s values exactly", async (type, low, high) => {
    const path = await writeQuery(
      newFile(),
      `SELECT v::${type} AS v FROM (VALUES ('${high}'), (NULL), ('${low}')) t(v)`,
    );
    forge(path, (file) => Object.assign(file.statistics(), { [Field.min]: file.statistics()[Field.max] }));
    expect((await auditPath(path)).findings).toMatchObject([
      {
        kind: "min",
        claimed: high,
        actual: low,
        row: 2,
        actual_range: { min: low, max: high },
        created_by: expect.stringContaining("DuckDB"),
      },
    ]);
  });
});

describe("sound claims", () => {
  test("include wide and absent bounds", async () => {
    const path = forge(doubles([1, 2]), (file) => {
      file.metadata()[Field.statistics] = { [Field.max]: double(9) };
    });
    expect(await auditPath(path)).toMatchObject({ verdict: "sound", hazards: [] });
  });

  test("include bounds that leave out an unused dictionary entry", async () => {
    const data = [5, 6, 5, 6, 5, 6, 1, 1].map((value) => value * 1_000_003);
    const path = writeColumns(newFile(), [{ name: "v", type: "INT32", data, encoding: "RLE_DICTIONARY" }], {
      codec: "UNCOMPRESSED",
    });
    forge(path, (file) => {
      // The last byte of the page holds the last four indices. Now they all name the first entry.
      file.body[file.body.length - 1] = 0;
      file.statistics()[Field.min] = int32(data[0]);
    });
    expect(await duckdb(`SELECT count(DISTINCT v) FROM '${path}'`)).toEqual([[2n]]);
    expect(await auditPath(path)).toMatchObject({ verdict: "sound", hazards: [] });
  });

  test.each([
    [0n, "unsound"],
    [1n, "sound"],
    [2n, "unsound"],
    [3n, "sound"],
    [6n, "sound"],
  ])("count a list's nulls with or without null and empty lists: %d is %s", async (nulls, verdict) => {
    const path = await writeQuery(newFile(), "FROM (VALUES ([1, NULL]), (NULL), (NULL), ([]), ([]), ([])) t(v)");
    forge(path, (file) => Object.assign(file.statistics(), { [Field.nulls]: nulls }));
    expect((await auditPath(path)).verdict).toBe(verdict);
  });
});

test("a max that was truncated without rounding up is false", async () => {
  const path = writeColumns(newFile(), [{ name: "v", type: "STRING", data: ["abc", "abd"] }]);
  forge(path, (file) => Object.assign(file.statistics(), { [Field.max]: "ab", [Field.maxIsExact]: false }));
  expect((await auditPath(path)).findings).toMatchObject([{ kind: "max", claimed: "ab", actual: "abd", row: 1 }]);
});

test("an empty bloom filter on booleans, as Spark writes it, is a hazard", async () => {
  const path = writeColumns(newFile(), [{ name: "v", data: [true], bloomFilter: true }]);
  expect(await auditPath(path)).toMatchObject({ verdict: "sound", hazards: [] });
  forge(path, (file) => file.clearBloomFilter());
  expect(await auditPath(path)).toMatchObject({ verdict: "sound", hazards: [{ hazard: "boolean_bloom_filter" }] });
});

test("a false boundary order is found", async () => {
  const data = Array.from({ length: 30 }, (_, row) => -row);
  const path = writeColumns(newFile(), [{ name: "v", type: "INT32", data, columnIndex: true }], { pageSize: 40 });
  forge(path, (file) => file.editIndex("columnIndex", (index) => Object.assign(index, { [Field.boundaryOrder]: 1 })));
  expect((await auditPath(path)).findings).toMatchObject([{ field: "boundary_order", claimed: "ASCENDING", page: 1 }]);
});

test("a false row count for the whole file is found", async () => {
  const path = forge(doubles([1, 2]), (file) => Object.assign(file.footer, { [Field.fileRows]: 0n }));
  expect((await auditPath(path)).findings).toMatchObject([
    { kind: "row_count", row_group: null, claimed: "0", actual: "2" },
  ]);
});

test("a wide bound that is marked exact is a hazard, since DuckDB returns it", async () => {
  const path = await writeQuery(newFile(), "FROM range(10) t(v)");
  forge(path, (file) =>
    Object.assign(file.statistics(), { [Field.max]: int64(99n), [Field.deprecatedMax]: int64(99n) }),
  );
  expect(await duckdb(`SELECT max(v) FROM '${path}'`)).toEqual([[99n]]);
  expect(await auditPath(path)).toMatchObject({ verdict: "sound", hazards: [{ hazard: "inexact_bound" }] });
});

describe("floats", () => {
  const withBounds = (path, min, max, more = {}) =>
    forge(path, (file) => {
      file.metadata()[Field.statistics] = { [Field.min]: double(min), [Field.max]: double(max), ...more };
    });
  const inTotalOrder = (path) =>
    forge(path, (file) => Object.assign(file.footer, { [Field.columnOrders]: [{ field_2: {} }] }));

  test("NaN outside the bounds is a hazard", async () => {
    const report = await auditPath(withBounds(doubles([1, Number.NaN, 2]), 1, 2));
    expect(report).toMatchObject({ verdict: "sound", hazards: [{ hazard: "nan_outside_bounds", row: 1 }] });
  });

  test("NaN bounds suit a chunk of NaN alone", async () => {
    expect(await auditPath(withBounds(doubles([Number.NaN]), Number.NaN, Number.NaN))).toMatchObject({
      verdict: "sound",
      hazards: [],
    });
    const mixed = withBounds(doubles([1, Number.NaN]), 1, Number.NaN);
    expect(await auditPath(mixed)).toMatchObject({ verdict: "sound", hazards: [{ hazard: "nan_bound" }] });
    expect((await auditPath(inTotalOrder(mixed))).verdict).toBe("unsound");
  });

  test("the zeros differ only in the total order", async () => {
    const path = withBounds(doubles([0, -0, 0], { encoding: "PLAIN" }), 0, 0);
    expect((await auditPath(path)).verdict).toBe("sound");
    expect((await auditPath(inTotalOrder(path))).findings).toMatchObject([{ kind: "min", actual: "-0", row: 1 }]);
  });

  test("every use of a dictionary's NaN is counted", async () => {
    const path = await writeQuery(newFile(), "SELECT if(i % 2 = 1, 'NaN', '1')::DOUBLE AS v FROM range(100) t(i)");
    const { findings } = await auditPath(withBounds(path, 1, 1, { [Field.nans]: 1n }));
    expect(findings).toMatchObject([{ field: "nan_count", claimed: "1", actual: "50", row: 1 }]);
  });

  test("FLOAT16 is ordered by value", async () => {
    const path = writeColumns(newFile(), [{ name: "v", type: "FLOAT16", data: [1, -2.5, -0.5] }]);
    forge(path, (file) => Object.assign(file.statistics(), { [Field.min]: Uint8Array.of(0x00, 0xb8) }));
    expect((await auditPath(path)).findings).toMatchObject([{ kind: "min", claimed: "-0.5", actual: "-2.5" }]);
  });
});

test("INT96 bounds are claims only under the INT96 order", async () => {
  const instant = (day, nanos) => Buffer.concat([int64(nanos), int32(2_440_588 + day)]);
  const schema = [
    { name: "root", num_children: 1 },
    { name: "v", type: "FIXED_LEN_BYTE_ARRAY", type_length: 12, repetition_type: "REQUIRED" },
  ];
  const path = writeColumns(newFile(), [{ name: "v", data: [instant(0, 9n), instant(1, 1n)] }], { schema });
  // Read bytewise, as old writers did, the later instant is the lower.
  forge(path, (file) => Object.assign(file.footer[Field.schema][1], { [Field.type]: 3 }));
  expect(await auditPath(path)).toMatchObject({ verdict: "sound", hazards: { 0: { hazard: "unordered_bounds" } } });
  forge(path, (file) => Object.assign(file.footer, { [Field.columnOrders]: [{ field_3: {} }] }));
  expect((await auditPath(path)).findings[0]).toMatchObject({ kind: "min", actual: "1970-01-01T00:00:00.000000009Z" });
});
