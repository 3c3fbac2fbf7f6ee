import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { auditPath } from "../../../src/metadata/audit-path.js";
import { layoutChanges, listTable, tableFiles } from "../../../src/metadata/files/table-files.js";
import { cli } from "../../support/cli.js";
import { commit, readCommit } from "../../support/delta-log.js";
import { copyOfTable, editAvro } from "../../support/iceberg.js";
import { faultsOf, queryTable } from "../../support/lake.js";
import { scratchFolders } from "../../support/scratch.js";
import { startWhole } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";
import { startTrino, trinoQuery } from "../../support/trino.js";
import { details, tableAt } from "../backfills/support.js";

const scratch = scratchFolders();
const SOUND = { findings: [], hazards: [], unchecked: [] };
const TOTALS = "SELECT count(*), sum(key), sum(point.a), count(name), count(part) FROM";

const rows = (first, digits) => `
  SELECT i AS id, nullif(CAST(i % 2 AS integer), 0) AS part, CAST(i AS real) / 7 AS x, CAST(i - 50 AS decimal(20, 2)) / 7 AS price,
    if(i % 9 > 0, chr(128512 + i % 2) || lpad(CAST(i AS varchar), 40, 'é')) AS name, i % 3 = 0 AS flag,
    date_add('day', i, DATE '1969-12-01') AS day, CAST(ROW(i, 'b') AS ROW(a bigint, b varchar)) AS point, ARRAY[i, NULL] AS tags,
    CAST(date_add('minute', i, TIMESTAMP '1969-12-31 23:00:00.123456 UTC') AS timestamp(${digits}) with time zone) AS at
  FROM UNNEST(sequence(${first}, ${first + 59})) AS numbers (i)`;

let trino: Awaited<ReturnType<typeof startTrino>>;
const totals = {};
const pathOf = (catalogue, table) => join(trino.warehouse, catalogue, "test", table);

beforeAll(async () => {
  trino = await startTrino({ worker: false });
  const tables = {
    "delta.test.mapped": ["partitioned_by = ARRAY['part'], column_mapping_mode = 'name'", 3],
    "delta.test.plain": ["partitioned_by = ARRAY['part']", 3],
    "iceberg.test.orders": [
      "partitioning = ARRAY['part', 'bucket(id, 2)', 'hour(at)', 'month(day)', 'truncate(name, 1)']",
      6,
    ],
  };
  for (const [table, [options, digits]] of Object.entries(tables)) {
    const statements = table.startsWith("delta")
      ? // Trino 434 can create a Delta table on a local disk, but not commit to it again.
        [`CREATE TABLE ${table} WITH (${options}) AS ${rows(0, digits).replace("AS id", "AS key")} WHERE i % 50 <> 7`]
      : [
          `CREATE TABLE ${table} WITH (${options}) AS ${rows(0, digits)}`,
          `INSERT INTO ${table} ${rows(60, digits)}`,
          `ALTER TABLE ${table} RENAME COLUMN id TO key`,
          `DELETE FROM ${table} WHERE key % 50 = 7`,
        ];
    for (const statement of statements) await trinoQuery(trino.url, statement);
    [totals[table]] = await trinoQuery(trino.url, `${TOTALS} ${table}`);
  }
  const small = "iceberg.test.small";
  await trinoQuery(
    trino.url,
    `CREATE TABLE ${small} AS SELECT 1 AS i, REAL '1.1' AS f, UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7' AS u, X'ff00' AS b, TIME '01:02:03.000004' AS t`,
  );
  await trinoQuery(trino.url, `INSERT INTO ${small} (i) VALUES 2`);
  await trinoQuery(trino.url, `ALTER TABLE ${small} EXECUTE optimize`);
  await trinoQuery(trino.url, `ALTER TABLE ${small} ALTER COLUMN i SET DATA TYPE bigint`);
  await trinoQuery(trino.url, `ALTER TABLE ${small} ALTER COLUMN f SET DATA TYPE double`);
}, 400_000);
afterAll(() => trino?.stop());

test.each(["delta.test.mapped", "delta.test.plain", "iceberg.test.orders"])(
  "%s is sound, and has the rows that Trino reads",
  async (table) => {
    const [catalogue, , name] = table.split(".");
    expect(await auditPath(pathOf(catalogue, name))).toMatchObject({ ...SOUND, format: catalogue });
    expect((await queryTable(pathOf(catalogue, name), `${TOTALS} t`))[0].map(Number)).toEqual(totals[table]);
    const { code, stdout } = await cli([
      "check",
      "--table",
      `t=${pathOf(catalogue, name)}`,
      "FROM t WHERE part = 1 AND key < 60 ORDER BY key LIMIT 40",
      "--json",
    ]);
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { verdict: "match", reference: { rows: 28 } }]);
  },
);

test("a false bound in Trino's Delta log is found through the column mapping", async () => {
  const root = copyOfTable(pathOf("delta", "mapped"), scratch());
  const physical = (await listTable(root)).schema.fields[0].storedNames[0];
  const actions = readCommit(root, 0);
  const { add } = actions.find(({ add }) => add);
  const stats = JSON.parse(add.stats);
  stats.maxValues[physical]--;
  add.stats = JSON.stringify(stats);
  commit(root, 0, actions);
  expect(faultsOf((await auditPath(root)).findings)).toEqual(["key max stats.maxValues"]);
});

test("an Iceberg table stays sound when its types are promoted, and its OPTIMIZE is a layout change", async () => {
  const path = pathOf("iceberg", "small");
  expect(await auditPath(path)).toMatchObject({ ...SOUND, files: 1 });
  expect(await layoutChanges(path, await listTable(path))).toMatchObject([{ operation: "OPTIMIZE" }]);
});

describe("planted in Trino's Iceberg table", () => {
  async function planted(choose, edit) {
    const root = copyOfTable(pathOf("iceberg", "orders"), scratch());
    await editAvro(root, choose, edit);
    return faultsOf((await auditPath(root)).findings.filter(({ field }) => !field.startsWith("partitions.")));
  }
  const firstData = 'row.get("data_file", {}).get("content") == 0 and row["data_file"]["record_count"] > 5';

  test.each([
    ["id_bucket", "^= 1", "key"],
    ["at_hour", "+= 1", "at"],
    ["day_month", "-= 1", "day"],
    ["name_trunc", '= "a"', "name"],
    ["part", "= 5", "part"],
  ])("a false partition value %s is found", async (field, change, column) => {
    expect(await planted(firstData, `row["data_file"]["partition"]["${field}"] ${change}`)).toEqual([
      `${column} partition partition.${field}`,
    ]);
  });

  test("a false bound on a delete file's paths is found, and exposes every column", async () => {
    expect((await tableFiles(pathOf("iceberg", "orders"))).filter(({ deletes }) => deletes).length).toBeGreaterThan(0);
    const edit = 'row["data_file"]["upper_bounds"] = [{"key": 2147483546, "value": b"a"}]';
    expect(await planted('row.get("data_file", {}).get("content") == 1', edit)).toEqual(["null max upper_bounds"]);
  });
});

test("Trino's compaction of a partition with deleted rows passes as a backfill, and its DELETE does not", async () => {
  const sources = [sourceOf({ tables: { orders: pathOf("iceberg", "orders") }, budget: { auditShare: 0 } })];
  const service = await startWhole(scratch(), { sources });
  onTestFinished(service.stop);
  const table = tableAt(pathOf("iceberg", "orders"), "orders", () => service);
  await table.record("SELECT count(*) FROM orders WHERE key = 33");

  await table.begin({ expectUnchanged: true, where: "part = 1" }, "compact");
  await trinoQuery(trino.url, "ALTER TABLE iceberg.test.orders EXECUTE optimize WHERE part = 1");
  const compacted = await table.end("compact");
  expect(compacted).toMatchObject({ state: "passed", queries: [{ candidate_files: { after: { candidates: 2 } } }] });
  expect(compacted.partitions.map(({ change }) => change)).toContain("layout");

  await table.begin({ where: "part = 1" }, "delete");
  await trinoQuery(trino.url, "DELETE FROM iceberg.test.orders WHERE key = 20");
  expect(details(await table.end("delete"))).toMatch(/outside --where changed/);
}, 180_000);
