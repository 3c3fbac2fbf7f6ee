import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, expect, test } from "vitest";
import { auditPath } from "../../../src/metadata/audit-path.js";
import { verify } from "../../../src/reconciler/verify.js";
import { verifyBothWays } from "../../support/both-ways.js";
import { cli } from "../../support/cli.js";
import { bitmapOf, framed } from "../../support/delta-log.js";
import { AVRO_TOOLS, copyOfTable, editAvro } from "../../support/iceberg.js";
import { faultsOf, python, queryTable } from "../../support/lake.js";
import { scratchFolders } from "../../support/scratch.js";
import { sourceOf } from "../../support/sources.js";

const scratch = scratchFolders();
const warehouse = scratch();
const [orders, imported, plain] = ["orders", "imported", "plain"].map((name) => join(warehouse, "test", name));
const SOUND = { findings: [], unchecked: [], format: "iceberg" };
let snapshots: string[];

beforeAll(async () => {
  const code = `
import pyarrow.parquet as pq
from datetime import datetime, timedelta
from decimal import Decimal
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import StringType
catalog = SqlCatalog("test", uri="sqlite://", warehouse=f"file://{warehouse}")
catalog.create_namespace("test")
def rows(ids):
    return pa.table({
        "id": list(ids), "region": [["eu", "us", None][i % 3] for i in ids], "x": [i / 7 if i % 10 else None for i in ids],
        "price": pa.array([Decimal(i - 50) / 100 for i in ids], pa.decimal128(20, 2)), "name": [f"é{i:04}" + "z" * 40 for i in ids],
        "at": [datetime(2024, 5, 1) + timedelta(microseconds=i) for i in ids],
        "point": [{"a": i} for i in ids], "tags": [[{"k": i}] for i in ids],
    })
table = catalog.create_table("test.orders", rows([1]).schema, properties={"write.avro.compression-codec": "zstd"})
with table.update_spec() as spec: spec.add_identity("region")
table.append(rows(range(100)))
with table.update_schema() as schema:
    schema.rename_column("id", "key").rename_column("point.a", "b").rename_column("tags.k", "label").add_column("later", StringType())
table.delete("key < 10")
print(json.dumps([str(one.snapshot_id) for one in table.snapshots()]))

table = catalog.create_table("test.imported", rows([1]).schema)
table.append(rows(range(5)))
pq.write_table(rows(range(5, 10)).drop_columns("price"), f"{warehouse}/loose.parquet")
table.add_files([f"file://{warehouse}/loose.parquet"])
with table.update_schema() as schema: schema.rename_column("id", "key").rename_column("point.a", "b")

catalog.create_table("test.plain", rows([1]).schema).append(rows(range(10)))`;
  snapshots = JSON.parse(await python("iceberg", code, { warehouse }));
});

const metadataFiles = (root, suffix = ".metadata.json") =>
  readdirSync(join(root, "metadata"))
    .filter((name) => name.endsWith(suffix))
    .sort()
    .map((name) => join(root, "metadata", name));

function editMetadata(root, edit) {
  const path = metadataFiles(root).at(-1);
  writeFileSync(path, edit(readFileSync(path, "utf8")));
}

test("each snapshot is sound, and has its own rows and columns", async () => {
  expect(await auditPath(orders)).toMatchObject({ ...SOUND, version: snapshots[1], files: 3 });
  expect(await auditPath(orders, { version: snapshots[0] })).toMatchObject({ ...SOUND, files: 3 });
  expect(await auditPath(metadataFiles(orders)[0])).toMatchObject({ ...SOUND, files: 0 });
  expect(
    await queryTable(orders, "SELECT count(*), min(key), min(point.b), min(tags[1].label), count(later) FROM t"),
  ).toEqual([["90", "10", "10", "10", "0"]]);
  expect(await queryTable(orders, "SELECT count(*), min(id), min(point.a) FROM t", snapshots[0])).toEqual([
    ["100", "0", "0"],
  ]);
  await expect(auditPath(orders, { version: "7" })).rejects.toThrow(/no snapshot 7/);
});

test("an imported file is read through the name mapping", async () => {
  expect(await auditPath(imported)).toMatchObject({ ...SOUND, files: 2 });
  expect(await queryTable(imported, "SELECT sum(key), sum(point.b), sum(tags[1].k), count(price) FROM t")).toEqual([
    ["45", "45", "45", "5"],
  ]);
});

const ENTRY = '"data_file" in row and row["data_file"]["partition"]["region"] == "eu"';
const LISTED = 'row.get("added_files_count")';

test.each([
  [
    "a manifest's metrics",
    ENTRY,
    `file = row["data_file"]; file["record_count"] += 1; file["nan_value_counts"] = [{"key": 3, "value": 1}]
    put(file["lower_bounds"], 1, struct.pack("<q", 13)); put(file["upper_bounds"], 3, struct.pack("<d", 14.0))
    put(file["lower_bounds"], 4, bytes([0xFF])); put(file["upper_bounds"], 5, "é0099".encode())
    put(file["null_value_counts"], 3, 0); put(file["value_counts"], 6, 1); put(file["upper_bounds"], 9, struct.pack("<i", 98))`,
    [
      "at row_count value_counts",
      "key min lower_bounds",
      "name max upper_bounds",
      "null row_count added_rows_count",
      "null row_count record_count",
      "point.b max upper_bounds",
      "price min lower_bounds",
      "x max upper_bounds",
      "x null_count nan_value_counts",
      "x null_count null_value_counts",
    ],
  ],
  ["a partition value", ENTRY, 'row["data_file"]["partition"]["region"] = None', ["region partition partition.region"]],
  [
    "the manifest list",
    LISTED,
    'row["added_files_count"] = 0; row["partitions"][0].update(contains_null=False, lower_bound=b"f", upper_bound=None)',
    [
      "null row_count added_files_count",
      "region max partitions.region.upper_bound",
      "region min partitions.region.lower_bound",
      "region null_count partitions.region.contains_null",
    ],
  ],
])("each false claim in %s is found", async (_, choose, edit, faults) => {
  const root = copyOfTable(orders, scratch());
  await editAvro(root, choose, edit.replace(/\n +/g, "; "));
  expect(faultsOf((await auditPath(root)).findings)).toEqual(faults);
});

test("a row in the wrong bucket is found between extremes that are in the right one", async () => {
  const root = copyOfTable(plain, scratch());
  // Of the ids 0 to 9, the first and the last hash to the same half.
  const code = `${AVRO_TOOLS}
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType
count = next(n for n in range(2, 99) if len({BucketTransform(n).transform(LongType())(i) for i in (0, 9)}) == 1)
path = here(read(manifest_list)[0][0]["manifest_path"])
rows, schema, meta = read(path)
field = lambda fields, name: next(one for one in fields if one["name"] == name)["type"]
field(field(schema["fields"], "data_file")["fields"], "partition")["fields"] = [{"name": "b", "type": "int", "field-id": 1000}]
rows[0]["data_file"]["partition"] = {"b": BucketTransform(count).transform(LongType())(0)}
write(path, rows, schema, meta)
print(count, end="")`;
  const count = await python("iceberg", code, { root });
  editMetadata(root, (text) =>
    text.replace('"fields":[]', `"fields":[{"name":"b","source-id":1,"field-id":1000,"transform":"bucket[${count}]"}]`),
  );
  const { findings } = await auditPath(root);
  expect(findings).toMatchObject([{ kind: "partition", column: "id", actual: expect.stringMatching(/^[1-8]$/) }]);
});

test("equality deletes reach only older rows, and a deletion vector replaces position deletes", async () => {
  const root = copyOfTable(plain, scratch());
  const vector = framed(bitmapOf([0, 1]));
  writeFileSync(join(root, "vector.puffin"), Buffer.concat([Buffer.from("PFA1"), vector]));
  // No writer here makes these, so a manifest of them is put together from the specification.
  const code = `${AVRO_TOOLS}
import pyarrow.parquet as pq
listed, list_schema, list_meta = read(manifest_list)
(data,), schema, meta = read(here(listed[0]["manifest_path"]))
target = data["data_file"]["file_path"]
optional = lambda name, id, type: {"name": name, "field-id": id, "type": ["null", type], "default": None}
schema["fields"][-1]["type"]["fields"] += [optional("referenced_data_file", 143, "string"), optional("content_offset", 144, "long"), optional("content_size_in_bytes", 145, "long")]
def entry(name, sequence, columns=None, **fields):
    if columns:
        typed = pa.table({name: values for (name, _), values in columns.items()})
        marked = [field.with_metadata({"PARQUET:field_id": str(id)}) for field, (_, id) in zip(typed.schema, columns)]
        pq.write_table(typed.cast(pa.schema(marked)), f"{root}/{name}")
    file = {"file_path": f"{metadata['location']}/{name}", "file_format": "PARQUET", "partition": {}, "record_count": 2, "file_size_in_bytes": 1}
    return {"status": 1, "sequence_number": sequence, "data_file": {**file, **fields}}
write(f"{root}/metadata/deletes.avro", [
    entry("newer", 2, {("id", 1): [3, 5], ("region", 2): ["us", None]}, content=2, equality_ids=[1, 2]),
    entry("same-commit", 1, {("id", 1): [6, 7]}, content=2, equality_ids=[1]),
    entry("positions", 1, {("file_path", 2147483546): [target] * 2, ("pos", 2147483545): [0, 9]}, content=1),
    entry("vector.puffin", 2, content=1, file_format="PUFFIN", referenced_data_file=target, content_offset=4, content_size_in_bytes=length),
], schema, meta)
deletes = {**listed[0], "manifest_path": f"{metadata['location']}/metadata/deletes.avro", "content": 1, "added_files_count": 4, "added_rows_count": 8}
write(manifest_list, [*listed, deletes], list_schema, list_meta)`;
  await python("iceberg", code, { root, length: vector.length });
  expect(await auditPath(root)).toMatchObject({ ...SOUND, files: 4 });
  expect(await queryTable(root, "SELECT list(id::int ORDER BY id) FROM t")).toEqual([[[2, 3, 4, 6, 7, 8, 9]]]);
  const { stdout } = await cli(["check", "--table", `t=${root}`, "FROM t WHERE id > 2", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({
    verdict: "match",
    reference: { rows: 6 },
    detail: expect.stringContaining("Iceberg table's statistics"),
  });

  const [query, work] = [{ source: sourceOf({ tables: { t: root } }), replay: { sql: "FROM t" } }, scratch()];
  expect((await verifyBothWays(query, work)).shared).toMatchObject({ verdict: "match", reference: { rows: 7 } });
  // A shared copy has the deletes applied, so it ends with any version of their files.
  writeFileSync(join(root, "newer"), readFileSync(join(root, "newer")));
  expect((await verify({ ...query, shared: true }, work)).reason).toBe("not_replayable");
});

test("a metadata file may be compressed, and named as a file system names it", async () => {
  const root = copyOfTable(orders, scratch());
  writeFileSync(join(root, "metadata/v99.gz.metadata.json"), gzipSync(readFileSync(metadataFiles(root)[2])));
  expect(await auditPath(root)).toMatchObject({ ...SOUND, version: snapshots[0] });
});

const cutShort = (path) => truncateSync(path, statSync(path).size - 20);

test.each([
  [
    "a newer format",
    (root) => editMetadata(root, (text) => text.replace('"format-version":2', '"format-version":4')),
    /format version 4/,
  ],
  [
    "an unknown transform",
    (root) => editMetadata(root, (text) => text.replace('"identity"', '"hilbert"')),
    /transform hilbert/,
  ],
  ["an ORC file", (root) => editAvro(root, ENTRY, 'row["data_file"]["file_format"] = "ORC"'), /format ORC/],
  ["manifests that are cut short", (root) => metadataFiles(root, "m0.avro").forEach(cutShort), /cannot be decoded/],
  ["manifests that are gone", (root) => metadataFiles(root, "m0.avro").map((path) => rmSync(path)), /not there/],
  [
    "two newest versions",
    (root) =>
      copyFileSync(
        metadataFiles(root).at(-1),
        metadataFiles(root)
          .at(-1)
          .replace(/(\/\d{5})-/, "$1-0"),
      ),
    /only the catalog/,
  ],
])("a table with %s is unchecked, by name", async (_, damage, message) => {
  const root = copyOfTable(orders, scratch());
  await damage(root);
  expect(await auditPath(root)).toMatchObject({
    verdict: "incomplete",
    unchecked: [{ message: expect.stringMatching(message) }],
  });
});
