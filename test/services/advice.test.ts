import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DuckDBConnection } from "@duckdb/node-api";
import { expect, onTestFinished, test } from "vitest";
import { describeAdvice } from "../../src/cli/layout/describe-advice.js";
import { instrumentDuckDB, shutdown } from "../../src/client/index.js";
import { advise } from "../../src/engines/duckdb/advice/advise.js";
import { optimizeStatement } from "../../src/engines/duckdb/advice/statement.js";
import { snapshotOf } from "../../src/metadata/files/snapshot.js";
import { tableFiles } from "../../src/metadata/files/table-files.js";
import { duck, layoutOf } from "../layout/support.js";
import { cli } from "../support/cli.js";
import { writeInt96, writeWideDecimals } from "../support/lossy-files.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { raiseMinimum, times, writeColumns, writeNumbers } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const EVENTS = `SELECT i AS ts, (hash(i) % 1000)::INT AS tenant, sqrt(i) AS amount, 'user' || hash(i + 1) % 9000 AS "the user",
  ['01', NULL][i % 2 + 1] AS shard FROM range(120000) t(i)`;

async function writeEvents(table, options = "FILE_SIZE_BYTES '1GB'") {
  await duck(`COPY (${EVENTS}) TO '${table}' (FORMAT parquet, ${options})`);
  return table;
}

const shape = (hash, spans, ...sqls) => ({
  hash,
  text: hash,
  spans,
  namesTable: true,
  replays: sqls.map((sql) => ({ sql })),
});

function adviseOn(path, workload, { budget = {}, seconds = 600 } = {}) {
  const source = sourceOf({ tables: { events: path }, budget });
  return advise({ source, table: "events", workload, sampleRows: 1e6, seconds }, scratch());
}

const targetOf = ({ statement }) => /\) TO '([^']+)'/.exec(statement)[1];

test("recorded queries become advice that holds no literal, and the table is left alone", async () => {
  const lake = scratch();
  const table = await writeEvents(join(lake, "events"), "FILE_SIZE_BYTES '1GB', ROW_GROUP_SIZE 2048");
  const before = snapshotOf(await tableFiles(table));
  const tokens = ["send", "read", "operate"].map((role) => ({ name: role, role, token: role.repeat(6) }));
  const service = await startCollector(scratch(), { sources: [sourceOf({ tables: { events: table } })], tokens });
  onTestFinished(() => service.stop());
  const run = (role, ...args) =>
    cli(["advise", "--source", "lake", "--table", "Events", "--url", service.url, ...args], {
      env: { PRUNEWATCH_TOKEN: role.repeat(6) },
    });
  expect(await run("operate")).toMatchObject({ code: 2, stderr: expect.stringContaining("No query on events") });

  const db = instrumentDuckDB(await DuckDBConnection.create(), {
    source: "lake",
    url: service.url,
    token: "send".repeat(6),
  });
  await db.run(
    `CREATE VIEW events AS SELECT * EXCLUDE tenant, tenant AS customer FROM read_parquet('${table}/*.parquet')`,
  );
  for (const tenant of times(5, (at) => at * 197)) {
    await db.runAndReadAll(
      `SELECT sum(amount) FROM events WHERE customer = $1 AND "the user" || '' <> 'ada@secret.example'`,
      [tenant],
    );
  }
  await db.runAndReadAll(`SELECT "the user" FROM events WHERE ts BETWEEN 777000 // 1000 AND 900 LIMIT 3`);
  await shutdown();
  const stock = (sql) => jsonSpan({ "db.system.name": "duckdb", "db.collection.name": "events", "db.query.text": sql });
  const untrusted = [
    `WITH w AS (COPY events TO '${lake}/secret.csv') SELECT 1`,
    `FROM events, read_parquet('${scratch()}/secret.parquet')`,
    "FROM events WHERE tenant = 'secret'::INT",
  ];
  await sendSpans(service.url, untrusted.map(stock), { authorization: `Bearer ${"send".repeat(6)}` });

  expect(await run("read")).toMatchObject({ code: 2, stderr: expect.stringContaining("operate role") });
  expect(await run("operate", "--table", "nope")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("events of lake"),
  });
  expect(await run("operate", "--days", "x")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("days must be"),
  });
  const json = await run("operate", "--json");
  expect(json.code).toBe(0);
  const text = describeAdvice(JSON.parse(json.stdout)).join("\n");
  const { advice, queries, left_out, candidates } = JSON.parse(json.stdout);
  expect(queries.map(({ spans }) => spans)).toEqual([5, 1]);
  expect(left_out).toHaveLength(3);
  expect(advice).toMatchObject({ worse: [queries[1].query_hash], changed: [], unchecked: [] });
  expect(advice.order.columns[0]).toBe("tenant");
  expect(new Set(candidates.map(({ row_group_rows }) => row_group_rows)).size).toBeGreaterThan(1);
  expect(text).toContain(advice.statement);
  expect(text).toContain("Q2 worse");
  expect(json.stdout + text).not.toMatch(/secret|777000/);
  expect([snapshotOf(await tableFiles(table)), readdirSync(lake)]).toEqual([before, ["events"]]);
}, 180_000);

test.each([
  ["a plain folder", "FILE_SIZE_BYTES '1GB', COMPRESSION zstd"],
  ["partitions", "PARTITION_BY shard"],
  ["partitions that the files repeat", "PARTITION_BY shard, WRITE_PARTITION_COLUMNS true"],
])(
  "on %s, the statement writes the same rows in the layout that was measured, and only once",
  async (_, options) => {
    const table = await writeEvents(join(scratch("env=prod"), "events"), options);
    const boxes = times(
      4,
      (at) =>
        `SELECT sum(amount) FROM events WHERE ts BETWEEN ${at * 30_000} AND ${at * 30_000 + 14_000} AND tenant BETWEEN ${at * 250} AND ${at * 250 + 120}`,
    );
    const workload = [shape("box", 10, ...boxes)];
    const { advice } = await adviseOn(table, workload);
    expect(advice.order).toEqual({ kind: "z_order", columns: ["ts", "tenant"] });

    await duck(advice.statement);
    const target = targetOf(advice);
    const [before, after] = [await layoutOf(table), await layoutOf(target)];
    const outline = ({ columns, partition_columns, rows }) => [
      columns.map(({ name, type }) => name + type),
      partition_columns,
      rows,
    ];
    expect(outline(after)).toEqual(outline(before));
    expect([after.bytes, after.group_rows.max]).toEqual([advice.table_bytes, advice.row_group_rows]);
    const read = (path) => `SELECT ts, tenant, amount, "the user", shard FROM '${path}/**/*.parquet'`;
    expect(await duck(`${read(table)} EXCEPT ALL ${read(target)}`)).toEqual([]);
    const again = await adviseOn(target, workload);
    expect([again.current.bytes_read, again.advice]).toEqual([advice.bytes_read, null]);
    await expect(duck(advice.statement)).rejects.toThrow(/not empty/);
  },
  180_000,
);

test("queries that no copy can answer are left out, and one that reads the clock is not called changed", async () => {
  const table = await writeEvents(join(scratch(), "events"), "PARTITION_BY shard");
  const { left_out, advice } = await adviseOn(
    table,
    [
      shape("clock", 5, "SELECT now(), sum(ts) FROM events WHERE tenant = 4"),
      shape("part", 1, `FROM '${table}/shard=01/*.parquet'`),
      shape("name", 1, "SELECT max(filename) FROM events"),
      shape("runaway", 1, "SELECT max(a.ts * b.ts + c.ts) FROM events a, events b, events c"),
      shape("unsampled", 1),
      { ...shape("elsewhere", 1, "SELECT 1"), namesTable: false },
    ],
    { budget: { seconds: 2 } },
  );
  expect(left_out.map(({ reason }) => reason)).toEqual(
    ["some of the table's files", "file names", "budget.time", "sampled"].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect(advice).toMatchObject({ changed: [], unchecked: ["clock"] });
});

test("a result that pruning changes today is reported, and the time limit is kept", async () => {
  const table = writeNumbers(join(scratch(), "events.parquet"), raiseMinimum);
  const found = await adviseOn(table, [shape("lookup", 1, "FROM events WHERE v = 1000")], { seconds: 0 });
  expect(found).toMatchObject({ current: { changed: ["lookup"] }, complete: false, candidates: [], advice: null });
});

test("a copy that changes a result is never advised, and the reason is given", async () => {
  const table = await writeEvents(join(scratch(), "events"));
  await duck(`COPY (SELECT *, 1 AS later FROM (${EVENTS}) LIMIT 1) TO '${table}/later.parquet'`);
  const found = await adviseOn(table, [shape("all", 1, "FROM events WHERE tenant = 4")]);
  expect([found.advice, found.candidates[0].changed]).toEqual([null, ["all"]]);
  expect(describeAdvice(found).join("\n")).toMatch(/CHANGED: Q1.*SELECT \* shows them: later/s);
});

test("Delta's statement quotes its names", () => {
  const statement = optimizeStatement("/lake/a`b", { kind: "z_order", columns: ["ts", "the user"] });
  expect(statement).toBe("OPTIMIZE delta.`/lake/a``b` ZORDER BY (`ts`, `the user`);");
});

const LOOKUP = [shape("lookup", 1, "SELECT max(v) FROM events WHERE id = 5")];

test.each([
  [
    "wide decimals",
    (path) =>
      writeWideDecimals(
        path,
        times(20_000, (at) => 10n ** 45n + 10n ** 35n * BigInt(at)),
      ),
  ],
  [
    "INT96 nanoseconds",
    (path) =>
      writeInt96(
        path,
        times(20_000, (at) => BigInt(1001 * at)),
      ),
  ],
])("a table of %s gets no statement", async (_, write) => {
  const table = scratch();
  write(join(table, "a.parquet"));
  const { advice } = await adviseOn(table, LOOKUP);
  expect(advice).toMatchObject({ statement: null, note: expect.stringMatching(/drops digits of v /) });
});

test("the metadata, nullability and time zones that a copy loses are named", async () => {
  const table = scratch();
  const columns = [
    { name: "id", type: "INT32", data: times(20_000, (at) => (at * 7919) % 20_000) },
    { name: "v", type: "TIMESTAMP", data: times(20_000, (at) => new Date(1000 * at)) },
  ];
  const kvMetadata = ["owner", "ARROW:schema"].map((key) => ({ key, value: "x" }));
  writeColumns(join(table, "a.parquet"), columns, { kvMetadata });
  const text = describeAdvice(await adviseOn(table, LOOKUP)).join("\n");
  expect(text).toMatch(/COPY.*become required.*: id, v\..*is dropped: owner, ARROW:schema\..*time zone.*: v\./s);
});
