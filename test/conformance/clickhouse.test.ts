import { setTimeout as sleep } from "node:timers/promises";
import { ClickHouseLogLevel, createClient, TupleParam } from "@clickhouse/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { instrumentClickHouse, shutdown } from "../../src/client/index.js";
import { looseClause } from "../../src/engines/clickhouse/freedom.js";
import { mitigate } from "../../src/engines/clickhouse/switches.js";
import { outline } from "../../src/engines/sql/outline.js";
import { startClickHouse } from "../support/clickhouse.js";
import { checker, conformance, HIDDEN, LOOSE_SQL, SOUND_SQL, verdictsIn } from "./suite.js";

let server: Awaited<ReturnType<typeof startClickHouse>>;
const urlOf = (user = "default") => `${server.url.replace("//", `//${user}:hunter2@`)}/app`;
const tools = checker(() => ({ engine: "clickhouse", url: urlOf() }));
const { check, collector, scratch } = tools;
const run = (sql) => server.run(sql);
const SMALL = "SETTINGS index_granularity = 4, min_bytes_for_wide_part = 0";

/** Changing a column's time zone rebuilds nothing that was computed from it. In Tokyo the one early row is at 10. */
const withStaleHours = (table, indexes, keys) =>
  run(`CREATE TABLE ${table} (id UInt32, ts DateTime('UTC'), big UInt64, amount Decimal(38, 9), at DateTime64(6), x Float64 ${indexes})
      ENGINE = MergeTree ${keys} ${SMALL};
    INSERT INTO ${table} SELECT number, toDateTime('2024-01-01 00:00:00', 'UTC') + 3600 * multiIf(number = 9, 1, number < 16, 3, 10),
      ${HIDDEN.big}, '${HIDDEN.amount}', '${HIDDEN.at}', sqrt(number) FROM numbers(32);
    ALTER TABLE ${table} MODIFY COLUMN ts DateTime('Asia/Tokyo')`);
const HOURS = ", INDEX ids id TYPE minmax GRANULARITY 1, INDEX hours toHour(ts) TYPE minmax GRANULARITY 1";

beforeAll(async () => {
  server = await startClickHouse(scratch());
  await run(`CREATE DATABASE app; USE app;
    CREATE TABLE sound (id UInt32, v Int32, k UInt8, x Float64, INDEX vs v TYPE minmax GRANULARITY 1)
      ENGINE = MergeTree PARTITION BY intDiv(id, 1000) ORDER BY (k, id) SETTINGS index_granularity = 64;
    INSERT INTO sound SELECT number, 10 * number, number % 5, sqrt(number + 2) FROM numbers(4000);
    CREATE FUNCTION hour_of AS (time) -> toHour(time);
    CREATE FUNCTION peek AS (path) -> file(path);
    CREATE TABLE busy (id UInt32, v Int32) ENGINE = MergeTree ORDER BY v`);
  await withStaleHours("faulty", HOURS, "ORDER BY id");
});
afterAll(() => server.stop());

conformance(tools, {
  system: "clickhouse",
  url: urlOf,
  faulty: {
    sql: "SELECT big, amount, at FROM faulty WHERE toHour(ts) = 10 AND id < 30",
    culprit: /^app\.faulty\.hours$/,
    cause: "unknown",
  },
  neighbours: [
    ["SELECT 9007199254740993", "SELECT 9007199254740992"],
    [
      "SELECT [toDecimal128('12345678901234567890.000000001', 9)]",
      "SELECT [toDecimal128('12345678901234567890.000000002', 9)]",
    ],
    [
      "SELECT toDateTime64('2024-01-01 00:00:00.000000001', 9)",
      "SELECT toDateTime64('2024-01-01 00:00:00.000000002', 9)",
    ],
    ["SELECT unhex('FE')", "SELECT unhex('FF')"],
    ["SELECT inf", "SELECT -inf"],
  ],
  sound: [
    ...SOUND_SQL,
    "SELECT `k`, count() FROM app.\"sound\" WHERE 'it\\'s' != '' GROUP BY k WITH TOTALS SETTINGS max_threads = 3 FORMAT CSV",
  ],
  nondeterministic: [
    ...LOOSE_SQL,
    "SELECT id FROM sound WHERE rand() % 2 = 0",
    "SELECT now64(9), count() FROM sound",
    "SELECT any(id), groupArray(3)(id) FROM sound WHERE v > 20000",
    "SELECT id, blockSize() FROM sound WHERE v = 20000",
    "SELECT k, id FROM sound WHERE v > 20000 LIMIT 1 BY k",
    "SELECT count() FROM sound WHERE indexHint(id < 5)",
    "SELECT DISTINCT k FROM sound ORDER BY v % 7",
  ],
  concurrent: {
    sql: "SELECT count() % 2, sum(v) % 3 FROM busy WHERE v >= 0",
    write: (n) => run(`INSERT INTO busy VALUES (${n}, ${n})`).then(() => sleep(20)),
  },
  objects: () => run("SHOW TABLES"),
  everything: "SELECT id, v FROM sound",
  writes: [
    "TRUNCATE TABLE sound",
    "SELECT 1; TRUNCATE TABLE sound",
    "WITH 1 AS n INSERT INTO sound (id) SELECT n",
    "SELECT * FROM sound INTO OUTFILE 'copy.tsv'",
    "SELECT * FROM file('absent.tsv')",
    "SELECT peek('absent.tsv')",
    "SELECT generateSerialID('tickets')",
    "SELECT id FROM sound WHERE aiFilter(toString(id), 'is lucky')",
  ],
  runaway: {
    sql: "SELECT sum(cityHash64(a.id, b.id, c.id)) FROM sound a, sound b, sound c",
    isRunning: async () =>
      (await run("SELECT 1 FROM system.processes WHERE query LIKE '/* prunewatch%cityHash64%'")) !== "",
  },
});

const sorted = ({ findings }) => findings.map(({ file, field }) => `${field}: ${file}`);

test("an index that is added under a dropped one's name, while its mutation waits, is named", async () => {
  await run(`CREATE TABLE readded (id UInt32, a UInt32, b UInt32, INDEX ix a TYPE minmax GRANULARITY 1) ENGINE = MergeTree ORDER BY id ${SMALL};
    INSERT INTO readded SELECT number, number, number + 1000 FROM numbers(32);
    SYSTEM STOP MERGES readded;
    ALTER TABLE readded DROP INDEX ix, ADD INDEX ix b TYPE minmax GRANULARITY 1 SETTINGS alter_sync = 0`);
  const outcome = await check("SELECT count() AS n FROM readded WHERE b = 1005");
  expect(outcome).toMatchObject({ verdict: "mismatch", missing_rows: [{ n: "1" }], extra_rows: [{ n: "0" }] });
  expect(outcome.detail).toContain("app.readded.ix: with only the skip index in use");
});

test.each([
  ["primary key", "keyed", "ORDER BY (toHour(ts), id)"],
  ["partition key", "parted", "PARTITION BY toHour(ts) ORDER BY id"],
])("a stale %s is named", async (mechanism, table, keys) => {
  await withStaleHours(table, "", keys);
  expect(sorted(await check(`SELECT id FROM ${table} WHERE toHour(ts) = 10`))).toContain(`${mechanism}: app.${table}`);
});

test("the reference does not group each partition by itself, and so believes no stale partition key", async () => {
  await run(`CREATE TABLE days (ts DateTime('UTC')) ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY ();
    INSERT INTO days SELECT toDateTime('2024-01-01 00:00:00', 'UTC') + 3600 * number FROM numbers(96);
    ALTER TABLE days MODIFY COLUMN ts DateTime('Asia/Tokyo')`);
  const outcome = await check("SELECT toDate(ts) AS day, count() FROM days GROUP BY day", { budget: { threads: 2 } });
  expect(outcome).toMatchObject({ verdict: "mismatch", reference: { rows: 5 } });
  expect(sorted(outcome)).toContain("partition key: app.days");
});

test("a condition cache that repeats a wrong run's skips is named", async () => {
  await withStaleHours("cached", HOURS, "ORDER BY id");
  const sql = "SELECT count() FROM cached WHERE toHour(ts) = 10";
  await run(sql);
  const withoutIndex = { replay: { context: { settings: { use_skip_indexes: 0 } } } };
  expect(sorted(await check(sql, withoutIndex))).toEqual(["condition cache: app.cached"]);
  await run("SYSTEM DROP QUERY CONDITION CACHE");
  expect(await check(sql, withoutIndex)).toMatchObject({ verdict: "match" });
});

test.each([
  "SELECT id FROM faulty WHERE toHour(ts) = 10 SETTINGS use_skip_indexes = 1",
  "SELECT * FROM (SELECT id FROM faulty WHERE toHour(ts) = 10 SETTINGS use_skip_indexes = 1, max_threads = 2)",
  "SELECT id FROM faulty WHERE toHour(ts) = 10 ORDER BY x LIMIT 3",
  "SELECT sum(x), avgIf(x, id > 3) FROM faulty WHERE toHour(ts) = 10 GROUP BY big",
  "SELECT id FROM faulty WHERE hour_of(ts) = 10",
  "SELECT id FROM tokyo WHERE hour = 10",
  "SELECT id, ‘it's \\’ FROM faulty WHERE toHour(ts) = 10",
  "SELECT id AS sample, x AS semi, 1 AS asof, 2 AS collate, 3 AS apply FROM faulty WHERE toHour(ts) = 10 AND sample > 1",
  "SELECT id # it's\nFROM faulty // a 'comment\nWHERE toHour(ts) = 10 #!too",
])("settings, limits, float sums, views, aliases and comments do not hide a fault: %s", async (sql) => {
  await run("CREATE VIEW IF NOT EXISTS tokyo AS SELECT id, toHour(ts) AS hour FROM faulty");
  expect(await check(sql)).toMatchObject({
    verdict: "mismatch",
    findings: expect.arrayContaining([expect.objectContaining({ file: "app.faulty.hours" })]),
  });
});

test("a fault is found in a table that takes inserts all the while", async () => {
  await withStaleHours("growing", HOURS, "ORDER BY id");
  await run("SYSTEM STOP MERGES growing");
  let isWriting = true;
  const writer = (async () => {
    for (let id = 100; isWriting; await sleep(30))
      await run(`INSERT INTO growing (id, ts) VALUES (${id++}, '2024-01-01 10:00:00')`);
  })();
  const outcome = await check("SELECT id FROM growing WHERE toHour(ts) = 10");
  isWriting = false;
  await writer;
  expect(outcome).toMatchObject({ verdict: "mismatch", missing_rows: [{ id: 9 }], extra_rows: [] });
});

test("a table without parts is judged by its rows", async () => {
  await run("CREATE TABLE merged AS faulty ENGINE = Merge('app', '^faulty$')");
  expect(await check("SELECT id FROM merged WHERE toHour(ts) = 10")).toMatchObject({
    verdict: "mismatch",
    snapshot: null,
  });
});

test("a user with readonly = 2 works and cannot be drilled, and one with readonly = 1 is told what to change", async () => {
  expect(await check(SOUND_SQL[0], { url: urlOf("reader2") })).toMatchObject({ verdict: "match" });
  expect((await check(SOUND_SQL[0], { url: urlOf("reader1") })).detail).toContain("Give it readonly = 2");
  const service = await collector({ url: urlOf("reader2") });
  const drill = await (await fetch(`${service.url}/api/drills`, { method: "POST" })).json();
  expect(drill).toMatchObject({ not_drilled: ["clickhouse"], engines: [{ engine: "duckdb" }] });
});

test("the wrapped client reports queries with their exact parameters", async () => {
  const service = await collector();
  const client = instrumentClickHouse(createClient({ url: urlOf(), log: { level: ClickHouseLogLevel.OFF } }), {
    url: service.url,
  });
  const result = await client.query({
    query: `SELECT id FROM {table:Identifier} WHERE toHour(ts) = 10 AND big = {big:UInt64} AND at = {at:DateTime64(6)}
      AND ts < {now:DateTime64(3)} AND tupleElement({pair:Tuple(String, UInt8)}, 1) = 'it\\'s' AND {map:Map(String, UInt8)}['a'] = 1`,
    query_params: {
      table: "faulty",
      big: BigInt(HIDDEN.big),
      at: HIDDEN.at,
      now: new Date(),
      pair: new TupleParam(["it's", 1]),
      map: new Map([["a", 1]]),
    },
    format: "JSONEachRow",
  });
  expect(await result.json()).toEqual([]);
  await (
    await client.query({ query: SOUND_SQL[0], clickhouse_settings: { wait_end_of_query: 1, log_comment: "private" } })
  ).json();
  await expect(client.query({ query: "SELECT * FROM absent" })).rejects.toMatchObject({ type: "UNKNOWN_TABLE" });
  await client.command({ query: "INSERT INTO busy VALUES (0, 0)" });
  await Promise.all([client.close(), shutdown()]);
  await service.reconcile();
  expect(await verdictsIn(service)).toMatchObject([
    { verdict: "mismatch", namespace: "app", bytes_opened: null },
    {
      verdict: "match",
      table_name: "sound",
      detail: expect.stringMatching(/settings: log_comment\.$/),
      bytes_opened: expect.any(Number),
    },
    { reason: "not_replayable", failed: true },
  ]);
});

test("settings that steer skipping reach the pruned side alone", async () => {
  await run(`CREATE TABLE replaced (id UInt32, v UInt32, p UInt8, INDEX vs v TYPE minmax GRANULARITY 1)
      ENGINE = ReplacingMergeTree PARTITION BY p ORDER BY id ${SMALL};
    INSERT INTO replaced VALUES (1, 1, 0);
    INSERT INTO replaced VALUES (1, 2, 1)`);
  const sql = "SELECT count() FROM replaced FINAL WHERE v = 1";
  const inexact = { use_skip_indexes_if_final: 1, use_skip_indexes_if_final_exact_mode: 0 };
  expect(await check(sql)).toMatchObject({ verdict: "match" });
  for (const outcome of [
    await check(`${sql} SETTINGS use_skip_indexes_if_final = 1, use_skip_indexes_if_final_exact_mode = 0`),
    await check(sql, { replay: { context: { settings: inexact } } }),
  ]) {
    expect(sorted(outcome)).toEqual(["skip index: app.replaced.vs"]);
  }
  const apart = await check(`${sql} SETTINGS do_not_merge_across_partitions_select_final = 1`);
  expect(sorted(apart)).toEqual(["partition key: app.replaced"]);
  expect(mitigate(apart).setting).toContain("do_not_merge_across_partitions_select_final = 0");
});

test("the server takes an incident's setting as it is, and later versions' switches are only advised", async () => {
  const { setting, advice } = mitigate({ findings: [] });
  const client = createClient({ url: urlOf() });
  await client.command({ query: setting }).finally(() => client.close());
  expect(advice).toContain("allow_distinct_partitions_independently = 0");
});

test("a match names the settings that were dropped, and none of their values", async () => {
  const sql = `${SOUND_SQL[0]} SETTINGS log_comment = 'private', use_partition_key = 1, use_skip_indexes_to_come = 1`;
  const { verdict, detail } = await check(sql, { replay: { context: { dropped: ["limit", "not a name"] } } });
  expect(verdict).toBe("match");
  expect(detail).toMatch(/settings: limit, log_comment, use_skip_indexes_to_come, 1 not named here\.$/);
});

test("a fresh index that the server misreads is named, and is not called false", async () => {
  await run(`CREATE TABLE nans (f Float64) ENGINE = MergeTree ORDER BY f ${SMALL};
    INSERT INTO nans SELECT if(number % 4 = 0, nan, number) FROM numbers(64)`);
  const outcome = await check("SELECT max(f) FROM nans");
  expect(outcome).toMatchObject({ verdict: "mismatch", cause: "unknown" });
  expect(outcome.detail).toMatch(/app\.nans: with only the projections.*may misread it/);
  expect(mitigate(outcome).setting).toMatch(/^SET optimize_use_projections = 0/);
});

test.each([
  "* FROM t SAMPLE 0.1",
  "* FROM t FINAL SAMPLE {part:Float64}",
  "* FROM t LEFT SEMI JOIN u USING id",
  "* FROM t ASOF LEFT JOIN u USING id, at",
  "s FROM t ORDER BY s COLLATE 'tr'",
  "* APPLY any FROM t",
  "COLUMNS('a') EXCEPT (b) APPLY(any) FROM t",
])("SELECT %s may pick among rows", (rest) => {
  expect(looseClause(outline(`SELECT ${rest}`, "clickhouse"))).toContain("may pick among rows");
});

test("a table that reaches outside is refused, however it is reached, and the server's own are read", async () => {
  await run(`CREATE TABLE remote_rows (id UInt32) ENGINE = URL('${server.url}/?query=SELECT+1', TSV);
    CREATE TABLE program (id UInt32) ENGINE = Executable('absent.sh', TSV);
    CREATE TABLE proxied AS url('${server.url}/?query=SELECT+1', TSV, 'id UInt32');
    CREATE VIEW over_url AS SELECT id FROM remote_rows;
    CREATE TABLE merges_url (id UInt32) ENGINE = Merge(REGEXP('^ap'), '^over_');
    CREATE TABLE buffers_url (id UInt32) ENGINE = Buffer(app, remote_rows, 1, 9, 9, 9, 9, 9, 9);
    SET allow_experimental_alias_table_engine = 1;
    CREATE TABLE aliases_url ENGINE = Alias(remote_rows);
    CREATE TABLE filed (id UInt32) ENGINE = File(Parquet);
    CREATE TABLE feed (id UInt32) ENGINE = Null;
    CREATE MATERIALIZED VIEW feeds_url TO remote_rows AS SELECT id FROM feed;
    CREATE MATERIALIZED VIEW kept ENGINE = MergeTree ORDER BY id AS SELECT id FROM feed;
    CREATE DATABASE folder ENGINE = Filesystem;
    INSERT INTO filed VALUES (1)`);
  const outside = ["remote_rows", "program", "proxied", "over_url", "merges_url", "buffers_url", "feeds_url"];
  for (const table of [...outside, "aliases_url", "folder.`absent.tsv`"]) {
    expect(await check(`SELECT id FROM ${table}`), table).toMatchObject({
      reason: "refused",
      detail: expect.stringContaining("has the engine"),
    });
  }
  for (const table of ["filed", "kept", "system.one"]) {
    expect(await check(`SELECT count() FROM ${table}`), table).toMatchObject({ verdict: "match" });
  }
});
