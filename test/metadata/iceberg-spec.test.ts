import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import avro from "avsc";
import fc from "fast-check";
import { expect, test } from "vitest";
import { auditPath } from "../../src/metadata/audit-path.js";
import { readAvro } from "../../src/metadata/iceberg/avro.js";
import { AvroCursor, readerOf } from "../../src/metadata/iceberg/avro-values.js";
import { avroFile, writeIceberg } from "../support/iceberg-log.js";
import { save } from "../support/save.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();
const FALSE_MAX = { findings: [{ column: "s.x", field: "upper_bounds" }], unchecked: [] };

function tableOf(options) {
  const root = scratch();
  return { root, ...writeIceberg(root, options) };
}

test.each(["warehouse/db/t", "./t", "file:/moved/t", "hdfs://host/t"])(
  "the location %s is where the table is now",
  async (location) => {
    expect(await auditPath(tableOf({ location, maxOfX: 6 }).root)).toMatchObject(FALSE_MAX);
  },
);

test("the members of a struct with an initial-default are audited", async () => {
  expect(await auditPath(tableOf({ maxOfX: 6, struct: { "initial-default": {} } }).root)).toMatchObject(FALSE_MAX);
});

test.each([
  ["00002-by-some-tool.metadata.json", "unsound"],
  ["12345678-8816-431a-aaf6-d3fe2512ff61.metadata.json", "sound"],
  ["vfinal.metadata.json", "incomplete"],
])("beside a version that is empty, %s makes the table %s", async (name, verdict) => {
  const { root, metadata } = tableOf({ maxOfX: 6 });
  const empty = readFileSync(metadata, "utf8").replace('"current-snapshot-id":1', '"current-snapshot-id":-1');
  renameSync(metadata, join(root, "metadata", name));
  save(metadata, empty);
  expect((await auditPath(root)).verdict).toBe(verdict);
});

test("Avro's values are read as another library writes them", () => {
  const pair = {
    type: "record",
    name: "a.pair",
    fields: [{ name: "id", type: { type: "fixed", name: "id", size: 2 } }],
  };
  const types = {
    b: "boolean",
    f: "float",
    d: "double",
    s: ["null", "string"],
    first: pair,
    rest: { type: "array", items: "a.pair" },
  };
  const fields = Object.entries(types).map(([name, type], id) => ({ name, type, "field-id": id }));
  const row = { b: true, f: 1.5, d: -0.1, s: "é", first: { id: Buffer.of(1, 2) }, rest: [{ id: Buffer.of(3, 4) }] };
  expect(readAvro(avroFile({ type: "record", name: "row", fields }, [row], "deflate")).records).toEqual([
    { f0: true, f1: 1.5, f2: -0.1, f3: "é", f4: { fid: Uint8Array.of(1, 2) }, f5: [{ fid: Uint8Array.of(3, 4) }] },
  ]);
});

test("an Avro long keeps every digit", () => {
  const long = avro.types.LongType.__with({
    ...{ fromJSON: BigInt, toJSON: Number, isValid: () => true, compare: () => 0 },
    fromBuffer: (bytes) => bytes.readBigInt64LE(),
    toBuffer: (value) => Buffer.from(BigInt64Array.of(value).buffer),
  });
  const values = fc
    .tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 63n))
    .map(([value, shift]) => value >> shift);
  fc.assert(
    fc.property(values, (value) => new AvroCursor(long.toBuffer(value)).long() === value),
    { seed: 1, numRuns: 2000 },
  );
});

test("an array that states two billion nulls is refused", () => {
  const cursor = new AvroCursor(Buffer.from("feffffff0f00", "hex"));
  expect(() => readerOf({ type: "array", items: "null" })(cursor)).toThrow(/more values/);
});
