import { beforeAll, expect, test } from "vitest";
import { advise } from "../../../src/engines/duckdb/advice/advise.js";
import { inspector, layoutOf } from "../../layout/support.js";
import { add, commit, header, inlineVector } from "../../support/delta-log.js";
import { python } from "../../support/lake.js";
import { times, writeTable } from "../../support/parquet.js";
import { scratchFolders } from "../../support/scratch.js";
import { sourceOf } from "../../support/sources.js";

const scratch = scratchFolders();
const inspect = inspector(scratch());
const events = scratch();

beforeAll(() => {
  const code = `
from deltalake import DeltaTable, WriterProperties, write_deltalake
ids = range(120_000)
rows = pa.table({"shard": [str(i % 2) for i in ids], "ts": list(ids), "tenant": [i * 7919 % 1000 for i in ids], "amount": [i ** 0.5 for i in ids]})
for mode in ("error", "overwrite"):
    write_deltalake(events, rows, mode=mode, partition_by=["shard"], writer_properties=WriterProperties(max_row_group_size=4096))`;
  return python("delta", code, { events });
});

test("a Delta table is its live files, and its partitions are skipped on the log's values", async () => {
  expect(await layoutOf(events)).toMatchObject({ format: "delta", rows: 120_000, files: 2, partitions: 2 });
  const { where } = (await inspect(events, "shard = '1' AND ts < 100")).report;
  expect(where).toMatchObject({ verdict: "sound", partitions_read: 1, groups_read: 1, rows_matching: 50 });
  expect(where.filters[0]).toMatchObject({ groups_read: 15, why_not_pruned: [] });
  expect(where.detail).toContain("did not prune on the Delta table's statistics");
});

test("columns go by the table's names, and deleted rows do not match", async () => {
  const table = scratch();
  writeTable(
    `${table}/a.parquet`,
    { "col-1": ["INT32", times(20, (id) => id)], "col-2": ["INT32", times(20, () => 1)] },
    10,
  );
  const id = {
    type: "integer",
    metadata: { "delta.columnMapping.physicalName": "col-1", "delta.columnMapping.id": 1 },
  };
  const options = {
    configuration: { "delta.columnMapping.mode": "name" },
    features: ["columnMapping", "deletionVectors"],
  };
  commit(table, 0, [
    ...header({ id }, options),
    add("a.parquet", { numRecords: 20 }, { deletionVector: inlineVector([15]) }),
  ]);
  const { report } = await inspect(table, "id = 15");
  expect(report.columns.map(({ name }) => name)).toEqual(["id", "col-2 (dropped)"]);
  expect(report.where).toMatchObject({
    verdict: "sound",
    groups_skipped: 1,
    groups_read_for_nothing: 1,
    rows_matching: 0,
  });
});

test("advice for a Delta table is an OPTIMIZE, and its partition values keep their type", async () => {
  const replays = times(3, (at) => ({
    sql: `FROM events WHERE shard = '1' AND ts BETWEEN ${at * 40_000} AND ${at * 40_000 + 14_000} AND tenant BETWEEN ${at * 300} AND ${at * 300 + 120}`,
  }));
  const workload = [{ hash: "box", text: "box", spans: 1, namesTable: true, replays }];
  const source = sourceOf({ tables: { events } });
  const found = await advise({ source, table: "events", workload, sampleRows: 1e6, seconds: 600 }, scratch());
  expect(found).toMatchObject({ current_is_copy: true, sample: null, left_out: [] });
  expect(found.advice.statement).toBe(`OPTIMIZE delta.\`${events}\` ZORDER BY (\`ts\`, \`tenant\`);`);
  expect(found.candidates.flatMap(({ changed, unchecked }) => [...changed, ...unchecked])).toEqual([]);
}, 180_000);

test("an Iceberg table's renamed columns and partitions are followed, in layout and in advice", async () => {
  const warehouse = scratch();
  const code = `
from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("test", uri="sqlite://", warehouse=f"file://{warehouse}")
catalog.create_namespace("test")
rows = pa.table({"id": [i * 7919 % 40_000 for i in range(40_000)], "region": ["eu", "us"] * 20_000})
table = catalog.create_table("test.orders", rows.schema, properties={"write.parquet.row-group-limit": "4096"})
with table.update_spec() as spec: spec.add_identity("region")
table.append(rows)
with table.update_schema() as schema: schema.rename_column("id", "key")`;
  await python("iceberg", code, { warehouse });
  const orders = `${warehouse}/test/orders`;
  const { where } = (await inspect(orders, "region = 'eu' AND key < 100")).report;
  expect(where).toMatchObject({ verdict: "sound", partitions_read: 1, groups_read: 5, rows_matching: 50 });
  expect(where.filters[1].why_not_pruned).toMatchObject([{ reason: "overlap" }]);

  const workload = [
    { hash: "low", text: "", spans: 1, namesTable: true, replays: [{ sql: "FROM orders WHERE key < 100" }] },
  ];
  const request = {
    source: sourceOf({ tables: { orders } }),
    table: "orders",
    workload,
    sampleRows: 1e6,
    seconds: 600,
  };
  expect((await advise(request, scratch())).advice).toMatchObject({
    layout: "sort by key",
    statement: null,
    changed: [],
  });
}, 180_000);
