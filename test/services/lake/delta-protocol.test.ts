import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parquetWriteFile } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import { auditPath } from "../../../src/metadata/audit-path.js";
import { tableFiles } from "../../../src/metadata/files/table-files.js";
import {
  add,
  bitmapOf,
  checkpoint,
  commit,
  framed,
  header,
  inlineVector,
  logPath,
  struct,
} from "../../support/delta-log.js";
import { faultsOf, queryTable } from "../../support/lake.js";
import { times, writeQuery, writeTable } from "../../support/parquet.js";
import { scratchFolders } from "../../support/scratch.js";

const scratch = scratchFolders();
const namesOf = async (root) => (await tableFiles(root)).map(({ path }) => path.slice(root.length + 1));

/** A table of one file with one column, `v`. */
function tableOf(type, stored, values, stats, rest = {}, options = {}) {
  const root = scratch();
  writeTable(join(root, "a"), { v: [stored, values] }, 2);
  commit(root, 0, [...header({ v: type }, options), add("a", stats, rest)]);
  return root;
}

describe("bounds", () => {
  const long = "x".repeat(32);
  const instant = new Date("2024-05-01T12:00:00.124Z");
  test.each([
    ["a long above 2^53", "long", "INT64", [2n ** 53n + 1n], "9007199254740993", "9007199254740993", []],
    ["a long that was rounded", "long", "INT64", [2n ** 53n + 1n], "9007199254740992", "9007199254740992", ["max"]],
    ["a float in its shortest form", "float", "FLOAT", [1.1], "1.1", "1.1", []],
    ["NaN above the max", "double", "DOUBLE", [1, Number.NaN], "1", '"Infinity"', ["max"]],
    ["NaN as the max", "double", "DOUBLE", [1, Number.NaN], "1", '"NaN"', []],
    ["NaN as Python writes it", "double", "DOUBLE", [Number.NaN], "NaN", "NaN", []],
    ["NaN as the min of numbers", "double", "DOUBLE", [1, Number.NaN], '"NaN"', '"NaN"', ["min"]],
    ["either zero", "double", "DOUBLE", [-0, 0], "0.0", "-0.0", []],
    [
      "an instant in another zone",
      "timestamp",
      "TIMESTAMP",
      [instant],
      '"2024-05-01T05:00:00.124-07:00"',
      '"2024-05-01T05:00:00.124-07:00"',
      [],
    ],
    [
      "a max a whole millisecond short",
      "timestamp",
      "TIMESTAMP",
      [instant],
      "null",
      '"2024-05-01T12:00:00.123Z"',
      ["max"],
    ],
    ["a string with a tie-breaker", "string", "STRING", [`${long}y`], `"${long}"`, `"${long}\\u007f"`, []],
    ["a string cut before the prefix length", "string", "STRING", ["abcd"], '"ab"', '"ab"', ["max"]],
    ["strings in UTF-16 order", "string", "STRING", ["😀", "\uffee"], '"😀"', '"\uffee"', ["max", "min"]],
    ["an integer widened to a decimal", "decimal(12,2)", "INT32", [5], "5.01", "5", ["min"]],
    ["any bounds on nulls", "integer", "INT32", [null], "3", "1", []],
  ])("%s", async (_, type, stored, values, min, max, kinds) => {
    const report = await auditPath(
      tableOf(type, stored, values, `{"minValues":{"v":${min}},"maxValues":{"v":${max}}}`),
    );
    expect(report.unchecked).toEqual([]);
    expect(
      report.findings
        .filter(({ log }) => log)
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(kinds);
  });

  test("a string that is cut at the prefix length is valid, and a hazard", async () => {
    const report = await auditPath(tableOf("string", "STRING", [`${long}y`], { maxValues: { v: long } }));
    expect(report).toMatchObject({ verdict: "sound", hazards: [{ hazard: "truncated_max", column: "v" }] });
  });

  test("a column with a dot in its name is not taken for a struct's member", async () => {
    const root = scratch();
    await writeQuery(join(root, "a"), `SELECT 9 AS "s.x", {'x': 1} AS s`);
    const columns = { "s.x": "integer", s: struct({ x: "integer" }) };
    commit(root, 0, [...header(columns), add("a", { maxValues: { "s.x": 9, s: { x: 1 } } })]);
    expect(await auditPath(root)).toMatchObject({ findings: [], unchecked: [{ column: "s.x", cause: "unsupported" }] });
  });

  test("a column that a file lacks is all null", async () => {
    const root = tableOf("integer", "INT32", [1], {});
    commit(root, 1, [header({ v: "integer", w: "long" })[1], add("a", { numRecords: 2, nullCount: { w: 0 } })]);
    expect(faultsOf((await auditPath(root)).findings)).toEqual([
      "null row_count stats.numRecords",
      "w null_count stats.nullCount",
    ]);
  });

  test("a partition value is held against a stored copy of its column, and a folder that disagrees is a hazard", async () => {
    const root = scratch();
    for (const name of ["p=9/a", "p=9/b"])
      writeTable(join(root, name), { p: ["INT32", [1, 1]], v: ["INT32", [1, 2]] }, 2);
    const files = [
      add("p%3D9/a", {}, { partitionValues: { p: "1" } }),
      add("p=9/b", {}, { partitionValues: { p: "" } }),
    ];
    commit(root, 0, [...header({ p: "integer", v: "integer" }, { partitionColumns: ["p"] }), ...files]);
    expect((await auditPath(root)).findings).toMatchObject([
      { file: "p=9/b", kind: "partition", claimed: "NULL", actual: "1" },
    ]);
    expect((await auditPath(root)).hazards).toMatchObject(
      times(2, () => ({ hazard: "partition_folder", claimed: "9" })),
    );
    expect(await queryTable(root, "SELECT p, count(*) FROM t GROUP BY p ORDER BY p")).toEqual([
      [1, "2"],
      [null, "2"],
    ]);
  });
});

describe("deletion vectors", () => {
  const options = { features: ["deletionVectors"] };
  const withDeleted = (values, rows, stats) =>
    tableOf("integer", "INT32", values, stats, { deletionVector: inlineVector(rows) }, options);

  test("statistics are sound exactly when they hold for the rows that are left", () => {
    const row = fc.tuple(fc.option(fc.integer({ min: 0, max: 5 })), fc.boolean());
    const claim = fc.integer({ min: 0, max: 5 });
    return fc.assert(
      fc.asyncProperty(
        fc.array(row, { maxLength: 9 }),
        claim,
        claim,
        claim,
        fc.boolean(),
        async (rest, min, max, nulls, tightBounds) => {
          const rows = [[3, true], ...rest];
          const left = rows.filter(([, isDeleted]) => !isDeleted).map(([value]) => value);
          const values = left.filter((value) => value !== null);
          const deleted = rows.flatMap(([, isDeleted], index) => (isDeleted ? index : []));
          const stats = {
            numRecords: rows.length,
            tightBounds,
            minValues: { v: min },
            maxValues: { v: max },
            nullCount: { v: nulls },
          };
          const wideHolds = nulls === rows.length ? values.length === 0 : nulls > 0 || values.length === left.length;
          const expected = [
            values.some((value) => value > max) && "max",
            values.some((value) => value < min) && "min",
            !(tightBounds ? nulls === left.length - values.length : wideHolds) && "null_count",
          ];
          const { findings, unchecked } = await auditPath(
            withDeleted(
              rows.map(([value]) => value),
              deleted,
              stats,
            ),
          );
          expect([findings.map(({ kind }) => kind).sort(), unchecked]).toEqual([expected.filter(Boolean), []]);
        },
      ),
      { seed: 8, numRuns: 200 },
    );
  });

  test("one in a file replaces the last, hides its rows, and is checked", async () => {
    const root = withDeleted(
      times(6, (v) => v),
      [0],
      { numRecords: 6 },
    );
    const bitmap = bitmapOf([0, 5]);
    // The protocol's own example of a name.
    const path = join(root, "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin");
    const deletionVector = {
      storageType: "u",
      pathOrInlineDv: "ab^-aqEH.-t@S}K{vb[*k^",
      offset: 1,
      sizeInBytes: bitmap.length,
      cardinality: 3,
    };
    mkdirSync(join(root, "ab"));
    writeFileSync(path, Buffer.concat([Buffer.of(1), framed(bitmap)]));
    commit(root, 1, [
      add("a", { numRecords: 6, maxValues: { v: 4 } }, { deletionVector }),
      { remove: { path: "a", deletionVector: inlineVector([0]) } },
    ]);
    expect(await queryTable(root, "SELECT list(v ORDER BY v) FROM t")).toEqual([[[1, 2, 3, 4]]]);
    expect(await queryTable(root, "SELECT max(v) FROM t", "0")).toEqual([[5]]);
    expect(faultsOf((await auditPath(root)).findings)).toEqual(["null row_count deletionVector.cardinality"]);

    writeFileSync(path, Buffer.concat([Buffer.of(1), framed(bitmap).fill(7, 20, 21)]));
    expect(await auditPath(root)).toMatchObject({ verdict: "incomplete", findings: [] });
  });
});

test.each(["name", "id"])("columns are mapped by %s, and reported under the table's names", async (mode) => {
  const root = scratch();
  const stored = (name) => (mode === "id" ? `other-${name}` : name);
  const mapped = (type, id) => ({
    type,
    metadata: { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": `col-${id}` },
  });
  const element = (id, rest) => ({ name: stored(`col-${id}`), field_id: id, repetition_type: "OPTIONAL", ...rest });
  parquetWriteFile({
    filename: join(root, "a"),
    schema: [
      { name: "root", num_children: 2 },
      element(1, { num_children: 1 }),
      element(2, { type: "INT32" }),
      element(3, { type: "INT32" }),
    ],
    columnData: [
      { name: stored("col-1"), data: [{ [stored("col-2")]: 7 }, null] },
      { name: stored("col-3"), data: [1, 2] },
    ],
  });
  const options = { features: ["columnMapping"], configuration: { "delta.columnMapping.mode": mode } };
  // Column 3 was dropped, and column 4 took its name.
  const columns = { s: mapped(struct({ x: mapped("long", 2) }), 1), v: mapped("integer", 4) };
  const stats = {
    maxValues: { "col-1": { "col-2": 6 }, "col-3": 0 },
    nullCount: { "col-1": { "col-2": 1 }, "col-4": 2 },
  };
  commit(root, 0, [...header(columns, options), add("a", stats)]);
  expect(await auditPath(root)).toMatchObject({
    findings: [{ column: "s.x", kind: "max", actual: "7", row: 0 }],
    unchecked: [],
  });
  expect(await queryTable(root, "SELECT max(s.x), count(v) FROM t")).toEqual([["7", "0"]]);
});

describe("the log", () => {
  function history() {
    const root = tableOf("integer", "INT32", [1], { maxValues: { v: 0 } });
    writeTable(join(root, "p=1/b c"), { v: ["INT32", [2]] }, 1);
    commit(root, 1, [add("p=1/b%20c"), { remove: { path: `file://${root}/a` } }]);
    return root;
  }

  test("says which files are live at each version, however the path is given", async () => {
    const root = history();
    expect(await auditPath(root)).toMatchObject({ verdict: "sound", format: "delta", version: "1", files: 1 });
    expect(await auditPath(root, { version: "0" })).toMatchObject({ verdict: "unsound", version: "0" });
    expect(await auditPath(join(root, "**"))).toMatchObject({ format: "delta", files: 1 });
    expect(await auditPath(join(root, "p=1"))).toMatchObject({ format: "delta", files: 1 });
    await expect(auditPath(join(root, ".."))).rejects.toThrow(/takes in the Delta table/);
    await expect(auditPath(join(root, "../*/**"))).rejects.toThrow(/takes in the Delta table/);
    await expect(auditPath(root, { version: "2" })).rejects.toThrow(/no version 2. Its latest is 1/);
  });

  test("starts from a whole checkpoint, and passes over one that lacks a part", async () => {
    const root = history();
    commit(
      root,
      1,
      [...header({ v: "integer" }), add("p=1/b%20c")],
      "checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json",
    );
    commit(root, 2, [add("a")]);
    writeFileSync(logPath(root, 2, "checkpoint.0000000001.0000000002.parquet"), "a part");
    rmSync(logPath(root, 0));
    expect(await namesOf(root)).toEqual(["a", "p=1/b c"]);
    await expect(auditPath(root, { version: "0" })).rejects.toThrow(/no longer reaches back/);
  });

  const UUID = "80a083e8-7026-4e79-81be-64bd76c43a11";
  const part = (root, number) => logPath(root, 5, `checkpoint.000000000${number}.0000000002.parquet`);
  const withSidecar = (write) => (root, head, adds) => {
    const sidecar = checkpoint(join(root, "_delta_log/_sidecars/s 1.parquet"), adds);
    write(root, [...head, { checkpointMetadata: { version: 5 } }, { sidecar: { path: "s%201.parquet" } }]);
    return sidecar;
  };

  test.each([
    ["in two parts", (root, head, [a, b]) => checkpoint(part(root, 1), [b, ...head]) && checkpoint(part(root, 2), [a])],
    ["of V2 in JSON", withSidecar((root, actions) => commit(root, 5, actions, `checkpoint.${UUID}.json`))],
    [
      "of V2 in Parquet",
      withSidecar((root, actions) => checkpoint(logPath(root, 5, `checkpoint.${UUID}.parquet`), actions)),
    ],
    [
      "of V2 with a classic name",
      withSidecar((root, actions) => checkpoint(logPath(root, 5, "checkpoint.parquet"), actions)),
    ],
  ])("is replayed from a checkpoint %s, and not without all of it", async (_, write) => {
    const root = history();
    for (const version of [0, 1]) rmSync(logPath(root, version));
    const head = header({ v: "integer" }, { features: ["v2Checkpoint"] });
    const holder = write(root, head, [add("a", { maxValues: { v: 0 } }), add("p=1/b%20c")]);
    commit(root, 6, [{ remove: { path: "p=1/b%20c" } }]);
    const findings = [{ file: "a", kind: "max", log: holder.slice(root.length + 1) }];
    expect(await auditPath(root)).toMatchObject({ version: "6", files: 1, findings, unchecked: [] });
    expect(await auditPath(root, { version: "5" })).toMatchObject({ files: 2, findings });
    rmSync(holder);
    expect(await auditPath(root)).toMatchObject({ verdict: "incomplete", files: 0 });
  });

  test("may begin without a schema", async () => {
    const root = history();
    commit(root, 0, [header({})[0], { metaData: { id: "t" } }]);
    commit(root, 2, header({ v: "integer" }));
    expect(await auditPath(root)).toMatchObject({ verdict: "sound", files: 1 });
  });

  test.each([
    [
      "a file that is live twice",
      (root) => commit(root, 2, [add("p=1/b%20c", {}, { deletionVector: inlineVector([0]) })]),
      /live twice/,
    ],
    ["an unknown feature", (root) => commit(root, 2, header({}, { features: ["catalogManaged"] })), /catalogManaged/],
    ["a gap", (root) => commit(root, 3, []), /commit 2 is missing/],
    ["a torn commit", (root) => writeFileSync(logPath(root, 2), '{"add":{"pa'), /2.json cannot be decoded/],
    ["a file that is gone", (root) => commit(root, 2, [add("gone")]), /not there/],
    ["other storage", (root) => commit(root, 2, [add("gs://bucket/a")]), /gs:\/\/ storage/],
  ])("with %s is unchecked, and is read by nothing else", async (_, damage, message) => {
    const root = history();
    damage(root);
    expect(await auditPath(root)).toMatchObject({
      verdict: "incomplete",
      unchecked: [{ message: expect.stringMatching(message) }],
    });
    await expect(tableFiles(root)).rejects.toThrow(message);
  });
});
