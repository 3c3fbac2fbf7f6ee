import { statSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import * as duckdb from "@duckdb/node-api";
import { describe, expect, test } from "vitest";
import { raiseMinimum, writeNumbers } from "../support/parquet.js";
import { applications, letFilesSettle } from "./application.js";

const { start, sink } = await applications();

const REPORTED_MATCH = { verdict: "match", basis: "reported" };

async function lastSpan() {
  return (await sink.take()).at(-1);
}

test.each([
  [
    "views over views",
    "CREATE VIEW a(n, m) AS SELECT id, v FROM t; CREATE TEMP VIEW b AS FROM a WHERE m > 5",
    "SELECT x, m FROM b c(x)",
  ],
  ["a view in a schema", "CREATE SCHEMA s; CREATE VIEW s.t AS FROM main.t WHERE k = 1", "SELECT s.t.id FROM s.t"],
  ["a temporary view over another", "CREATE TEMP VIEW t AS FROM memory.main.t WHERE k = 2", "FROM t"],
  ["USE", 'ATTACH \':memory:\' AS "a b"; CREATE VIEW "a b".t AS FROM memory.t WHERE k = 3; USE "a b"', "FROM t"],
  ["odd names", 'CREATE VIEW "as ""v"""("AS", "a,b") AS SELECT id, s FROM t', 'SELECT "AS", "a,b" FROM "as ""v"""'],
  [
    "macros",
    "CREATE MACRO a(x, y := [2, 3], z := ', )') AS x * y[1] || z; CREATE MACRO b(x) AS a(x + 1)",
    "SELECT b(v), id.a(z := '!') FROM t",
  ],
  ["overloads", "CREATE MACRO m(a) AS a, (a, b BIGINT) AS a * b * 1000000", "SELECT m(v), m(v, id) FROM t"],
  [
    "a macro with a lambda",
    "CREATE MACRO m(x, l) AS list_transform(l, lambda x: x + 1)[1] + x",
    "SELECT m(v, [id]) FROM t",
  ],
  ["a macro that hides a function", "CREATE MACRO upper(x) AS reverse(x)", "SELECT upper(s) FROM t"],
  ["an aggregate macro", "CREATE MACRO total(x) AS sum(x) + 1", "SELECT k, total(v) FROM t GROUP BY ALL"],
  [
    "a table macro with a path",
    "CREATE MACRO part(name) AS TABLE FROM read_parquet('FOLDER/t/' || name)",
    "FROM part('a.parquet')",
  ],
  [
    "variables",
    "SET VARIABLE least = 50; SET VARIABLE name = 'it''s'",
    "SELECT getvariable('name') FROM t WHERE v > getvariable('least')",
  ],
  ["a time zone", "SET TimeZone = 'Asia/Kolkata'", "SELECT hour(to_timestamp(v * 100)) FROM t"],
  [
    "a sort order",
    "SET default_order = 'desc'; SET default_null_order = 'nulls_first'",
    "FROM t ORDER BY nullif(id, 7) LIMIT 3",
  ],
  [
    "read_parquet",
    "USE memory",
    "SELECT v, filename FROM read_parquet(['FOLDER/t/a.parquet', 'FOLDER/t/*'], union_by_name = true)",
  ],
  [
    "a folder and a bare path",
    "USE memory",
    "SELECT a.v FROM 'FOLDER/t/a.parquet' JOIN read_parquet('FOLDER/t') USING (id)",
  ],
  [
    "a macro outside the search path",
    "CREATE SCHEMA u; CREATE MACRO u.lower(a) AS trim(a)",
    "SELECT lower('A' || s) FROM t",
  ],
  ["a search path", "CREATE SCHEMA a; CREATE SCHEMA b; CREATE VIEW b.v AS FROM t; SET search_path = 'a,b'", "FROM v"],
  ["folded names", "SET preserve_identifier_case = false", "SELECT to_json(q) FROM (SELECT id AS Big FROM t) q"],
  [
    "a recursive query over its own name",
    "USE memory",
    "WITH RECURSIVE t AS (SELECT id FROM t UNION SELECT id // 2 FROM t) FROM t",
  ],
  ["a relative path", "USE memory", "FROM 'RELATIVE/t/a.parquet'"],
])("the rerun gets the application's own result with %s", async (_, setUp, sql) => {
  const { db, folder, rerun } = await start();
  const placed = (text) => text.replaceAll("FOLDER", folder).replace("RELATIVE", relative(".", folder));
  await db.run(placed(setUp));
  await db.runAndReadAll(placed(sql));
  expect(await rerun(await lastSpan())).toMatchObject(REPORTED_MATCH);
});

test.each([
  ["CREATE MACRO add(l, y) AS list_transform(l, lambda k: k + y)", "SELECT add([1, 2], k) FROM t"],
  ["CREATE MACRO twice(a) AS 2 * a", "SELECT to_json(q) FROM (SELECT twice(v) FROM t) q"],
  ["SET VARIABLE name = 'NULL'", "SELECT getvariable('name') FROM t"],
  ["USE memory", "SELECT filename FROM read_parquet('FOLDER//t/./a.parquet')"],
])("a result that the rerun's own rewriting changes raises no alarm: %s", async (setUp, sql) => {
  const { db, folder, rerun } = await start();
  await db.run(setUp);
  await db.runAndReadAll(sql.replace("FOLDER", folder));
  expect((await rerun(await lastSpan())).reason).toBe("context_differs");
});

test.each([
  ["SELECT count(*), avg(v) FROM t", "mismatch"],
  ["SELECT k, sum(x) FROM t GROUP BY k", "inconclusive"],
  ["SELECT row_number() OVER (ORDER BY id) FROM t", "inconclusive"],
  ["SELECT id FROM t ORDER BY id LIMIT 5 OFFSET 5", "inconclusive"],
])("a wrong answer of the application's alone is no match: %s", async (sql, verdict) => {
  const { db, rerun } = await start();
  await db.runAndReadAll(sql);
  const wrong = { checksum: `v1:${"0".repeat(32)}`, rowsReturned: 0 };
  expect((await rerun({ ...(await lastSpan()), ...wrong })).verdict).toBe(verdict);
});

test("parameters are replayed exactly, with their types", async () => {
  const { db, file, rerun } = await start();
  const values = [
    ...[null, true, 7, -0, 0.1, Number.NaN, 2n ** 100n, "it's\0", duckdb.blobValue(new Uint8Array([0, 255]))],
    ...[
      duckdb.decimalValue(12345n, 20, 4),
      duckdb.timestampNanosValue(1n),
      duckdb.dateValue(20_000),
      duckdb.uuidValue(5n),
    ],
    ...[duckdb.listValue([1n, null]), duckdb.structValue({ class: "bigint", n: duckdb.listValue(["a"]) })],
  ];
  await db.runAndReadAll(`SELECT ${values.map((_, index) => `$${index + 1}, typeof($${index + 1})`)} FROM t`, values);
  await db.runAndReadAll(
    "SELECT typeof(?), ? FROM t",
    [1, duckdb.listValue([])],
    [duckdb.FLOAT, duckdb.LIST(duckdb.DATE)],
  );
  await db.runAndReadAll("FROM read_parquet($path) WHERE v > $Least LIMIT $n", { path: file, Least: 5, n: 1000 });
  await db.runAndReadAll("FROM read_parquet($1) WHERE v > $2", [duckdb.listValue([file, file]), 3000]);
  const statement = await db.prepare("SELECT typeof($1), $2 FROM t");
  statement.bindSmallInt(1, 3);
  statement.bindList(2, [1.5, 2], duckdb.LIST(duckdb.DOUBLE));
  await statement.runAndReadAll();
  const spans = await sink.take();
  expect(spans).toHaveLength(5);
  for (const span of spans) expect(await rerun(span), span.replay).toMatchObject(REPORTED_MATCH);
});

describe.each([
  "CREATE OR REPLACE VIEW v AS FROM t WHERE k = 2",
  "CREATE OR REPLACE MACRO m(x) AS x + 2",
  "SET GLOBAL default_order = 'desc'",
])("a change from another connection: %s", (change) => {
  async function rerunAfterChange(sampleRate, queriesBefore) {
    const { db, instance, rerun } = await start({ options: { sampleRate } });
    const sql = "SELECT m(id) FROM v ORDER BY id LIMIT 5";
    const other = await instance.connect();
    await db.run("CREATE VIEW v AS FROM t WHERE k = 1; CREATE MACRO m(x) AS x + 1");
    for (let query = 0; query < queriesBefore; query++) await db.runAndReadAll(sql);
    await other.run(change);
    await db.runAndReadAll(sql);
    const spans = await sink.take();
    expect(spans.at(-1).checksum).not.toBe(spans[0].checksum);
    return rerun(spans.at(-1));
  }

  test("is seen by a sampled query", async () => {
    expect(await rerunAfterChange(1, 1)).toMatchObject(REPORTED_MATCH);
  });

  test("raises no alarm when a run of quick queries misses it", async () => {
    const { verdict, reason } = await rerunAfterChange(0, 40);
    expect(["match", "context_differs"]).toContain(reason ?? verdict);
  });
});

test("a statement that was prepared under other settings raises no alarm", async () => {
  const { db, rerun } = await start();
  await db.run("SET integer_division = true");
  const statement = await db.prepare("SELECT v / 7 FROM t");
  await db.run("RESET integer_division");
  await statement.runAndReadAll();
  expect((await rerun(await lastSpan())).reason).toBe("context_differs");
});

test.each([
  ["CREATE TABLE n AS SELECT 1 AS id", "FROM t JOIN n USING (id)", /reads n, which the client does not know/],
  ["CREATE TEMP TABLE t AS SELECT 1", "FROM t", /reads t, which the client does not know/],
  ["USE memory", "SET TimeZone = 'UTC'; FROM t", /several statements/],
  ["USE memory", `FROM t WHERE s <> '${"x".repeat(300_000)}'`, /over 256 KiB/],
])("what cannot be replayed says why: case %#", async (setUp, sql, why) => {
  const { db } = await start();
  await db.runAndReadAll("FROM t");
  await db.run(setUp);
  await db.runAndReadAll(sql);
  expect((await lastSpan()).obstacle).toEqual({ reason: "not_replayable", detail: expect.stringMatching(why) });
});

test("a wrong answer is held against what the application got, even after an append", async () => {
  const { db, folder, rerun } = await start({ lie: raiseMinimum });
  await db.runAndReadAll("SELECT count(*) FROM t WHERE v = ?", [1000]);
  const span = await lastSpan();
  writeNumbers(join(folder, "t", "b.parquet"));
  expect(await rerun(span)).toMatchObject({ verdict: "mismatch", basis: "reported", snapshot: span.snapshot });
});

test("a stale footer cache in the application is a mismatch that does not reproduce", async () => {
  const { db, file, rerun } = await start({ lie: raiseMinimum });
  const sql = "SELECT sum(id) FROM t WHERE v = 1000";
  const keepTime = () => utimesSync(file, 1_700_000_000, 1_700_000_000);
  const { size } = statSync(file);
  keepTime();
  await db.run("SET parquet_metadata_cache = true");
  await db.runAndReadAll(sql);
  writeNumbers(file);
  keepTime();
  await letFilesSettle();
  expect(statSync(file).size).toBe(size);
  expect((await db.runAndReadAll(sql)).getRows()).toEqual([[null]]);
  const [before, after] = await sink.take();
  expect(await rerun(before)).toMatchObject({ verdict: "match", basis: "paired" });
  expect(after.cachePolicy).toBe("parquet_metadata_cache");
  expect(await rerun(after)).toMatchObject({ verdict: "mismatch", basis: "reported", cause: "unreproduced" });
  expect((await rerun({ ...after, engineVersion: "v2.1.0" })).reason).toBe("context_differs");
});
