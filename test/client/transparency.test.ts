import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { DuckDBConnection, DuckDBMaterializedResult } from "@duckdb/node-api";
import { afterEach, expect, test, vi } from "vitest";
import { Session } from "../../src/client/duckdb/session.js";
import { instrumentDuckDB, shutdown } from "../../src/client/index.js";
import { Checksum } from "../../src/core/checksum/checksum.js";
import { freePort, listenOnLoopback } from "../support/ports.js";
import { applications } from "./application.js";

const { start, sink, scratch } = await applications();

const rowsOf = async (db, sql = "SELECT count(*)::INT FROM t WHERE v > 5") => (await db.runAndReadAll(sql)).getRows();

afterEach(async () => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  await sink.take();
});

test("the wrapped connection is a connection, and gives the driver's own results and errors", async () => {
  const { db, raw } = await start();
  expect(db).toBeInstanceOf(DuckDBConnection);
  expect(await db.run("FROM t")).toBeInstanceOf(DuckDBMaterializedResult);
  for (const sql of ["FROM nowhere", "SELEC 1", "SELECT 'a"]) {
    const { message } = await raw.run(sql).catch((error) => error);
    await expect(db.run(sql)).rejects.toThrow(message);
  }
  await db.run("CREATE TABLE n (i INT)");
  const appender = await db.createAppender("n");
  appender.appendInteger(7);
  appender.endRow();
  appender.closeSync();
  expect(await rowsOf(db, "FROM n")).toEqual([[7]]);
  expect(() => instrumentDuckDB(Promise.resolve(raw))).toThrow(/takes a connection/);
});

test("queries that are sent together keep their order and their own counters", async () => {
  const { db } = await start();
  await Promise.all([1, 2, 3, 4].map((groups) => rowsOf(db, `SELECT sum(x) FROM t WHERE v < ${groups * 1000 - 5}`)));
  expect((await sink.take()).map(({ groupsRead }) => groupsRead)).toEqual([1, 2, 3, 4]);
});

test("a statement that is bound again or destroyed before its run starts keeps that run's values", async () => {
  const { db } = await start();
  const statement = await db.prepare("SELECT id FROM t WHERE v = $1");
  const running = [10, 20, 30].map((v) => {
    statement.bind([v]);
    return statement.runAndReadAll();
  });
  statement.destroySync();
  expect((await Promise.all(running)).map((reader) => reader.getRows()[0][0])).toEqual([1, 2, 3]);
});

test("a transaction survives all that the client does in it", async () => {
  const { db } = await start();
  await db.run("BEGIN; CREATE TABLE n AS SELECT 1 AS i; CREATE MACRO m(a := 1) AS a");
  await rowsOf(db, "SELECT m() FROM t, n");
  await db.run("INSERT INTO n VALUES (2)");
  await rowsOf(db);
  await db.run("COMMIT");
  expect(await rowsOf(db, "FROM n")).toEqual([[1], [2]]);
});

test.each([
  "CREATE MACRO hash(a) AS md5(a); CREATE MACRO concat_ws() AS 1; CREATE MACRO current_setting() AS 1",
  "SET max_expression_depth = 8",
  "SET disabled_filesystems = 'LocalFileSystem'",
])("a transaction keeps its writes after %s", async (setUp) => {
  const { db } = await start();
  for (const sql of [setUp, "CREATE TABLE n (i INT)", "BEGIN", "INSERT INTO n VALUES (1)", "FROM n", "COMMIT"])
    await db.run(sql);
  expect(await rowsOf(db, "FROM n")).toEqual([[1]]);
});

test("a transaction starts in a database only when the application uses it, and its queries are recorded", async () => {
  const { db, instance, rerun } = await start();
  await db.run("ATTACH ':memory:' AS other; CREATE TABLE other.n (i INT)");
  await db.run("BEGIN");
  await rowsOf(db);
  await (await instance.connect()).run("INSERT INTO other.n VALUES (1)");
  expect(await rowsOf(db, "FROM other.n")).toEqual([[1]]);
  const [span] = await sink.take();
  expect(span.groupsRead).toBe(4);
  expect(await rerun(span)).toMatchObject({ verdict: "match", basis: "paired" });
});

test("values that the application reuses after binding them are run and replayed as they were", async () => {
  const { db, rerun } = await start();
  const statement = await db.prepare("SELECT id FROM t WHERE id IN $1");
  const ids = [1];
  statement.bindList(1, ids);
  const running = statement.runAndReadAll();
  ids[0] = 2;
  statement.bindList(1, ids);
  expect((await running).getRows()).toEqual([[1]]);
  expect(await rerun((await sink.take())[0])).toMatchObject({ verdict: "match", basis: "reported" });
});

test("between queries, profiling is off and no profile is left", async () => {
  const temporary = scratch();
  vi.stubEnv("TMPDIR", temporary);
  const { db, raw } = await start();
  for (const method of ["runAndReadAll", "streamAndReadAll", "startThenReadAll"]) {
    await db[method]("SELECT sum(x) FROM t");
    expect(readdirSync(temporary)).toEqual([]);
    expect((await rowsOf(raw, "EXPLAIN ANALYZE FROM t"))[0][1]).toContain("Total Time");
  }
});

test("an interrupt reaches the query, even before it has started", async () => {
  const { db } = await start();
  const running = db.run("SELECT sum(hash(range)) FROM range(10000000000000)");
  setImmediate(() => db.interrupt());
  await expect(running).rejects.toThrow(/interrupt/i);
  expect(await rowsOf(db)).toEqual([[399]]);
});

test("EXPLAIN ANALYZE and the application's own profiling work as before", async () => {
  const { db, folder } = await start();
  await rowsOf(db);
  expect((await rowsOf(db, "EXPLAIN ANALYZE FROM t"))[0][1]).toContain("Total Time");
  await db.run(`SET enable_profiling = 'json'; SET profiling_output = '${folder}/own.json'`);
  await rowsOf(db, "SELECT sum(x) FROM t");
  expect(JSON.parse(readFileSync(join(folder, "own.json"), "utf8")).query.sql).toBe("SELECT sum(x) FROM t");
  expect((await sink.take()).at(-1)).toMatchObject({ groupsRead: undefined, checksum: expect.any(String) });
});

test.each(["wrapped", "other"])("queries go on after the %s connection shuts DuckDB off from the disk", async (who) => {
  const { db, instance, folder } = await start();
  await rowsOf(db);
  const admin = who === "wrapped" ? db : await instance.connect();
  await admin.run(`SET allowed_directories = ['${folder}']; SET enable_external_access = false`);
  await admin.run("SET lock_configuration = true");
  await db.run("BEGIN");
  expect([await rowsOf(db), await rowsOf(db)]).toEqual([[[399]], [[399]]]);
  await db.run("COMMIT");
});

test("queries go on when the temporary folder disappears, and nothing is left in it", async () => {
  const temporary = scratch();
  vi.stubEnv("TMPDIR", temporary);
  const { db } = await start();
  await rowsOf(db);
  rmSync(temporary, { recursive: true });
  expect(await rowsOf(db)).toEqual([[399]]);
  mkdirSync(temporary);
  await rowsOf(db);
  db.closeSync();
  expect(readdirSync(temporary)).toEqual([]);
  expect((await sink.take()).map(({ groupsRead }) => groupsRead)).toEqual([4, undefined, 4]);
});

test("a fault in the instrumentation costs attributes, and not the query", async () => {
  const { db } = await start();
  vi.spyOn(Session.prototype, "inspect").mockRejectedValue(new Error("broken"));
  vi.spyOn(Checksum.prototype, "add").mockImplementation(() => {
    throw new Error("broken");
  });
  expect(await rowsOf(db)).toEqual([[399]]);
  expect(await sink.take()).toMatchObject([{ checksum: undefined, obstacle: { reason: "not_replayable" } }]);
});

test("a collector that is dead, silent or misnamed holds up no query", async () => {
  const warned = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const silent = createServer(() => {});
  const ports = [await freePort(), await listenOnLoopback(silent)];
  for (const url of [...ports.map((port) => `http://127.0.0.1:${port}`), "not a url"]) {
    const { db } = await start({ options: { url } });
    for (let query = 0; query < 210; query++) expect(await rowsOf(db)).toEqual([[399]]);
  }
  await shutdown();
  silent.close().closeAllConnections();
  expect(warned).toHaveBeenCalledWith(expect.stringContaining("spans are being dropped"), "prunewatch");
});

test("a script that imports the package by name sends its spans on exit, and loads no store or driver", async () => {
  const script = `
    import { instrumentDuckDB } from "prunewatch/client";
    import { createRequire } from "node:module";
    console.log(Object.keys(createRequire(process.cwd() + "/").cache).filter((path) => /node-bindings|\\/pg\\//.test(path)));
    const { DuckDBConnection } = await import("@duckdb/node-api");
    await instrumentDuckDB(await DuckDBConnection.create(), { url: "${sink.url}" }).run("SELECT 42");`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script]);
  expect(stdout.trim()).toBe("[]");
  expect(await sink.take()).toMatchObject([{ normalisedText: "select ?" }]);
});
