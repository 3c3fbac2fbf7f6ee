import { cpSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { auditPath } from "../../../src/metadata/audit-path.js";
import { layoutChanges, listTable } from "../../../src/metadata/files/table-files.js";
import { readDeletionVector } from "../../../src/metadata/tables/deletion-vector.js";
import { cli } from "../../support/cli.js";
import { commit, logPath, readCommit } from "../../support/delta-log.js";
import { faultsOf, python, queryTable } from "../../support/lake.js";
import { scratchFolders } from "../../support/scratch.js";

const scratch = scratchFolders();
const orders = scratch();
let expected: Record<string, number[]>;

beforeAll(async () => {
  const code = `
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
import pyarrow.compute as pc, pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
def rows(first):
    ids = range(first, first + 100)
    times = [datetime(2024, 5, 1, 12) + timedelta(microseconds=1001 * i + 7) for i in ids]
    return pa.table({
        "id": list(ids), "region": [["eu west", "a/b=%", None][i % 3] for i in ids],
        "small": pa.array([i % 100 if i % 7 else None for i in ids], pa.int8()),
        "x": pa.array([i / 7 for i in ids], pa.float32()), "flag": [i % 2 == 0 for i in ids],
        "price": pa.array([Decimal(i) / 100 for i in ids], pa.decimal128(10, 2)),
        "name": [f"é{i:04}" + "z" * 80 for i in ids], "blob": [bytes([i % 256]) for i in ids],
        "day": [date(2024, 1, 1) + timedelta(i) for i in ids], "local": times,
        "at": pa.array(times, pa.timestamp("us", "UTC")),
        "point": [{"a": i, "b": {"c": str(i)}} if i % 5 else None for i in ids],
        "tags": [[[], None, [None, i], [i], [i]][i % 5] for i in ids],
    })
for first in (0, 100, 200): write_deltalake(orders, rows(first), mode="append", partition_by=["region"])
table = DeltaTable(orders)
table.create_checkpoint()
table.delete("id % 10 = 0")
table.optimize.z_order(["id", "x"])
totals = lambda version: DeltaTable(orders, version=version).to_pyarrow_table(columns=["id"])["id"]
print(json.dumps({version: [len(totals(version)), pc.sum(totals(version)).as_py()] for version in range(5)}))
`;
  expected = JSON.parse(await python("delta", code, { orders }));
});

function copyOf(table) {
  const root = scratch();
  cpSync(table, root, { recursive: true });
  return root;
}

test.each(["0", "1", "2", "3", "4"])("version %s is sound, and has the rows that deltalake reads", async (version) => {
  expect(await auditPath(orders, { version })).toMatchObject({ findings: [], hazards: [], unchecked: [], version });
  const [totals] = await queryTable(orders, "SELECT count(*), sum(id) FROM t", version);
  expect(totals.map(Number)).toEqual(expected[version]);
});

test("each false claim that is planted in a commit is found, and no other", async () => {
  const root = copyOf(orders);
  const actions = readCommit(root, 4);
  const { add } = actions.find(({ add }) => add);
  const sound = add.stats;
  const plants = [
    ["minValues", "id", (id) => id + 1],
    ["maxValues", "x", (x) => x - 0.001],
    ["maxValues", "price", (price) => price - 0.01],
    ["minValues", "name", () => "é0100"],
    ["maxValues", "day", () => "2024-01-02"],
    ["maxValues", "at", (at) => new Date(Date.parse(at) - 1).toISOString()],
    ["minValues", "local", () => "2024-05-01T12:00:01"],
    ["minValues", "flag", () => true],
    ["nullCount", "small", () => 0],
    ["maxValues", "point.a", (a) => a - 1],
    ["nullCount", "tags", () => 0],
  ];
  for (const [statistic, column, change] of plants) {
    const stats = JSON.parse(sound);
    const path = column.split(".");
    const holder = path.slice(0, -1).reduce((within, name) => within[name], stats[statistic]);
    holder[path.at(-1)] = change(holder[path.at(-1)]);
    add.stats = JSON.stringify(stats);
    commit(root, 4, actions);
    const found = { file: decodeURIComponent(add.path), row_group: null, column, field: `stats.${statistic}` };
    expect((await auditPath(root)).findings).toMatchObject([found]);
  }
});

test("a checkpoint's typed statistics and partition values are audited, with no digit lost", async () => {
  const root = scratch();
  // deltalake writes no typed copies, so they are added as Spark lays them out.
  const code = `
import pyarrow.parquet as pq
from datetime import datetime
from decimal import Decimal
from deltalake import DeltaTable, write_deltalake
row = {"d": Decimal("1234567890123456.77"), "at": datetime(2024, 5, 1, 12, 0, 0, 123456)}
write_deltalake(root, pa.Table.from_pylist([{**row, "p": 1}, {**row, "p": 2}]), partition_by=["p"])
DeltaTable(root).create_checkpoint()
actions = pq.read_table(checkpoint).to_pylist()
for add in filter(None, (action["add"] for action in actions)):
    top = {"d": row["d"], "at": row["at"].replace(microsecond=123000)}
    if add["partitionValues"] == [("p", "2")]: top = {"d": row["d"] - Decimal("0.01"), "at": top["at"].replace(microsecond=122000)}
    add.update(stats=None, stats_parsed={"numRecords": 1, "minValues": row, "maxValues": top}, partitionValues_parsed={"p": 1})
stored = pq.read_schema(checkpoint)
typed = pa.array([{key: add[key] for key in ("stats_parsed", "partitionValues_parsed")}]).type
schema = stored.set(stored.get_field_index("add"), pa.field("add", pa.struct([*stored.field("add").type, *typed])))
pq.write_table(pa.Table.from_pylist(actions, schema), checkpoint, compression="zstd")`;
  await python("delta", code, { root, checkpoint: logPath(root, 0, "checkpoint.parquet") });
  const { findings, unchecked } = await auditPath(root);
  expect([findings.filter(({ file }) => !file.startsWith("p=2/")), unchecked]).toEqual([[], []]);
  expect(faultsOf(findings)).toEqual([
    "at max stats_parsed.maxValues",
    "d max stats_parsed.maxValues",
    "p partition partitionValues_parsed",
  ]);
});

test("the false bounds that deltalake itself writes are found, though every footer is sound", async () => {
  const root = scratch();
  const code = `
from decimal import Decimal
from deltalake import write_deltalake
d = pa.array([Decimal(123456789012345677)] * 2, pa.decimal128(18, 0))
write_deltalake(root, pa.table({"d": d, "x": [1.0, float("nan")]}))`;
  await python("delta", code, { root });
  const { code: exitCode, stdout } = await cli(["audit", root, "--json"]);
  expect([exitCode, faultsOf(JSON.parse(stdout).findings)]).toEqual([
    1,
    ["d min stats.minValues", "x max stats.maxValues"],
  ]);
});

test("check reads the live rows, names the version, and says what DuckDB did not prune on", async () => {
  const sql = "SELECT id, point.b.c, tags FROM o WHERE region = 'a/b=%' AND id < 100 ORDER BY id LIMIT 50";
  const { code, stdout } = await cli(["check", "--table", `o=${orders}`, sql, "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({
    engine_message: null,
    reason: null,
    verdict: "match",
    snapshot: "o=delta:4",
    reference: { rows: 30 },
  });
  expect([code, stdout]).toEqual([0, expect.stringContaining("did not prune on the Delta table's statistics")]);
});

test("OPTIMIZE is a layout change", async () => {
  expect(await layoutChanges(orders, await listTable(orders))).toMatchObject([{ version: "4", operation: "OPTIMIZE" }]);
});

test("a deletion vector has the rows that CRoaring put in it, in each kind of container", async () => {
  const code = `
from pyroaring import BitMap64
rows = BitMap64([3, 9, *range(70000, 90000), *range(140000, 160000, 3), 300000, 2**32 + 5])
if runs: rows.run_optimize()
print(json.dumps([list(rows), rows.serialize().hex()]))`;
  for (const runs of [false, true]) {
    const [rows, hex] = JSON.parse(await python("iceberg", code, { runs }));
    expect(await readDeletionVector({ bytes: Buffer.from(`d1d33964${hex}`, "hex") })).toEqual(rows);
  }
});
