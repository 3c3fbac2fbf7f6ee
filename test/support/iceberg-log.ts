import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import avro from "avsc";
import { int32 } from "./forgery.js";
import { writeColumns } from "./parquet.js";
import { save } from "./save.js";

const field = (id, name, type) => ({ "field-id": id, name, type });
const optional = (id, name, type) => ({ ...field(id, name, ["null", type]), default: null });
const record = (name, fields) => ({ type: "record", name, fields });
const pairs = (id, type) => ({
  type: "array",
  items: record(`k${id}`, [field(id, "key", "int"), field(id + 1, "value", type)]),
});

const ENTRY = record("manifest_entry", [
  field(0, "status", "int"),
  field(
    2,
    "data_file",
    record("r2", [
      field(134, "content", "int"),
      field(100, "file_path", "string"),
      field(101, "file_format", "string"),
      field(102, "partition", record("r102", [optional(1000, "p", "int")])),
      field(103, "record_count", "long"),
      optional(110, "null_value_counts", pairs(121, "long")),
      optional(128, "upper_bounds", pairs(129, "bytes")),
    ]),
  ),
]);

const SUMMARY = record("r508", [
  field(509, "has_null", "boolean"),
  optional(510, "low", "bytes"),
  optional(511, "high", "bytes"),
]);
const LISTED = record("manifest_file", [
  field(500, "manifest_path", "string"),
  field(502, "partition_spec_id", "int"),
  field(504, "added_files_count", "int"),
  optional(507, "partitions", { type: "array", items: SUMMARY }),
]);

export function avroFile(schema, rows, codec = "null") {
  const encode = (type, value) => avro.Type.forSchema(type).toBuffer(value);
  const data = Buffer.concat(rows.map((row) => encode(schema, row)));
  const meta = { "avro.schema": JSON.stringify(schema), "avro.codec": codec };
  const sync = Buffer.alloc(16, 7);
  const block = [encode("long", rows.length), encode("bytes", codec === "deflate" ? deflateRawSync(data) : data), sync];
  return Buffer.concat([Buffer.from("Obj\x01"), encode({ type: "map", values: "string" }, meta), sync, ...block]);
}

/** An Iceberg table of one file, made without Python. `v` is partitioned by tens, and `s.x` is 7, with `maxOfX` as its bound. */
export function writeIceberg(root, { location = `file://${root}`, maxOfX = 7, struct = {} } = {}) {
  const element = (field_id, name, rest) => ({ field_id, name, repetition_type: "OPTIONAL", ...rest });
  const schema = [
    { name: "root", num_children: 2 },
    element(1, "v", { type: "INT32" }),
    element(2, "s", { num_children: 1 }),
    element(3, "x", { type: "INT32" }),
  ];
  writeColumns(
    join(root, "data/a"),
    [
      { name: "v", data: [10, 11] },
      { name: "s", data: [{ x: 7 }, null] },
    ],
    { schema },
  );

  const bound = (value) => Buffer.from(int32(value));
  const data_file = {
    ...{ content: 0, file_path: `${location}/data/a`, file_format: "PARQUET", partition: { p: 10 }, record_count: 2 },
    null_value_counts: [{ key: 3, value: 1 }],
    upper_bounds: [
      { key: 1, value: bound(11) },
      { key: 3, value: bound(maxOfX) },
    ],
  };
  const partitions = [{ has_null: false, low: bound(10), high: bound(10) }];
  const listed = {
    manifest_path: `${location}/metadata/m.avro`,
    partition_spec_id: 0,
    added_files_count: 1,
    partitions,
  };
  const fields = [
    { id: 1, name: "v", type: "int" },
    { id: 2, name: "s", type: { type: "struct", fields: [{ id: 3, name: "x", type: "long" }] }, ...struct },
  ];
  const summary = { operation: "replace", "added-data-files": "1" };
  const metadata = {
    ...{ "format-version": 3, location, "current-schema-id": 0, "current-snapshot-id": 1 },
    schemas: [{ "schema-id": 0, fields }],
    "partition-specs": [{ "spec-id": 0, fields: [{ name: "p", transform: "truncate[10]", "source-id": 1 }] }],
    properties: { "schema.name-mapping.default": JSON.stringify([{ "field-id": 1, names: ["v"] }]) },
    snapshots: [{ "snapshot-id": 1, "timestamp-ms": 1, "manifest-list": `${location}/metadata/list.avro`, summary }],
  };
  return {
    manifest: save(join(root, "metadata/m.avro"), avroFile(ENTRY, [{ status: 1, data_file }])),
    list: save(join(root, "metadata/list.avro"), avroFile(LISTED, [listed])),
    metadata: save(join(root, "metadata/v1.metadata.json"), JSON.stringify(metadata)),
  };
}
