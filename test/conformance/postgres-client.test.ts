import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Kysely, PostgresDialect, sql } from "kysely";
import pg from "pg";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { instrumentPg, shutdown } from "../../src/client/index.js";
import { OWN_QUERY_MARK } from "../../src/core/own-queries.js";
import { cli, serve } from "../support/cli.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { newStoreLocation } from "../support/stores.js";
import { POSTGRES_DATA } from "./postgres-data.js";
import { checker, HIDDEN, verdictsIn } from "./suite.js";

let url: string;
const { check, collector, configure } = checker(() => ({ engine: "postgres", url }));
const newPool = () => new pg.Pool({ connectionString: url, max: 1 });

beforeAll(async () => {
  ({ url } = await newStoreLocation());
  const pool = newPool();
  await pool.query(`${POSTGRES_DATA}; CREATE SCHEMA other; CREATE VIEW other.hidden AS TABLE faulty`);
  await pool.end();
});

async function decided(service) {
  await shutdown();
  await service.reconcile();
  return verdictsIn(service);
}

test("Kysely over a wrapped pool reports queries with their exact parameters", async () => {
  const service = await collector();
  const db = new Kysely({ dialect: new PostgresDialect({ pool: instrumentPg(newPool(), { url: service.url }) }) });
  const exact = db
    .selectFrom("faulty")
    .select("id")
    .where("big", "=", BigInt(HIDDEN.big))
    .where("amount", "=", HIDDEN.amount)
    .where("at", "=", HIDDEN.at)
    .where(sql`k = ANY (${[0, null]}) AND ${Buffer.from([255])} = '\\xff'::bytea AND ${null}::int IS NULL`);
  expect(await exact.where(sql`shift(id)`, "=", 3999999).execute()).toEqual([]);
  await db.insertInto("busy").values({ id: 1 }).execute();
  await db.destroy();
  expect(await decided(service)).toMatchObject([
    { verdict: "mismatch", table_name: "faulty", rows_returned: 0, source: "app" },
  ]);
});

test("the session is followed through SET and the end of a transaction", async () => {
  const service = await collector();
  const pool = instrumentPg(newPool(), { url: service.url });
  const client = await pool.connect();
  await client.query("BEGIN");
  await client.query("SET LOCAL search_path = other, public; SET LOCAL TIME ZONE 'Asia/Tokyo'");
  await client.query("SELECT id FROM hidden WHERE shift(id) = 3999999");
  await client.query("COMMIT");
  await expect(client.query("SELECT v FROM hidden")).rejects.toMatchObject({ code: "42P01" });
  client.release();
  await pool.end();
  expect(await decided(service)).toMatchObject([
    { verdict: "mismatch", settings: { TimeZone: "Asia/Tokyo" } },
    { reason: "not_replayable", failed: true },
  ]);
});

test("a COMMIT that fails ends the transaction's settings too", async () => {
  const service = await collector();
  const pool = instrumentPg(newPool(), { url: service.url });
  const client = await pool.connect();
  await client.query(`BEGIN; SET LOCAL TIME ZONE 'Asia/Tokyo';
    CREATE TEMPORARY TABLE twice (id int UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO twice VALUES (1), (1)`);
  await expect(client.query("COMMIT")).rejects.toMatchObject({ code: "23505" });
  const [{ TimeZone }] = (await client.query(`SELECT current_setting('TimeZone') AS "TimeZone"`)).rows;
  client.release();
  await pool.end();
  expect(await decided(service)).toMatchObject([{ settings: { TimeZone } }]);
});

test("callbacks, configs and submittables work as on the bare pool", async () => {
  const service = await collector();
  const pool = instrumentPg(newPool(), { url: service.url });
  expect(pool).toBeInstanceOf(pg.Pool);
  const viaCallback = await new Promise((resolve) =>
    pool.query("SELECT $1::int AS n", [1], (_, { rows }) => resolve(rows)),
  );
  expect(viaCallback).toEqual([{ n: 1 }]);
  expect((await pool.query({ name: "two", text: "SELECT $1::int + 1", values: [1], rowMode: "array" })).rows).toEqual([
    [2],
  ]);
  const client = await pool.connect();
  expect(await new Promise((resolve) => client.query(new pg.Query("SELECT 3 AS three")).on("row", resolve))).toEqual({
    three: 3,
  });
  client.release();
  await pool.end();
  expect([pool.ended, pool.totalCount]).toEqual([true, 0]);
  expect((await decided(service)).map(({ verdict }) => verdict)).toEqual(["match", "match", "match"]);
});

test("the application can patch a wrapped client and pool, and undo it", async () => {
  const service = await collector();
  const pool = instrumentPg(newPool(), { url: service.url });
  const connect = vi.spyOn(pool, "connect");
  const client = await pool.connect();
  const { query } = client;
  client.query = vi.fn((...given) => query.apply(client, given));
  expect((await client.query("SELECT 1 AS patched")).rows).toEqual([{ patched: 1 }]);
  expect([connect.mock.calls.length, client.query.mock.calls.length]).toEqual([1, 1]);
  delete client.query;
  connect.mockRestore();
  client.release();
  await pool.query("SELECT 1 AS restored");
  await pool.end();
  expect(await decided(service)).toMatchObject([{ verdict: "match" }, { verdict: "match" }]);
});

test("names mean what they meant to the application's user, or the verdict says that they may not", async () => {
  const admin = newPool();
  onTestFinished(() => admin.end());
  await admin.query(`CREATE ROLE shop LOGIN; CREATE ROLE outsider LOGIN; CREATE SCHEMA AUTHORIZATION shop;
    CREATE VIEW shop.orders AS TABLE faulty; CREATE TABLE orders (id int); CREATE TABLE hidden (id int);
    GRANT SELECT ON shop.orders, orders TO shop, outsider`);
  onTestFinished(() => admin.query("DROP TABLE hidden").then(() => {}));
  const service = await collector();
  const urlOf = (user) => url.replace("postgres@", `${user}@`);
  const pool = instrumentPg(new pg.Pool({ connectionString: urlOf("shop") }), { url: service.url });
  const lost = "SELECT id FROM orders WHERE shift(id) = 3999999";
  await pool.query(lost);
  await pool.end();
  expect(await decided(service)).toMatchObject([{ verdict: "mismatch" }]);

  const as = (user, search_path) => ({ replay: { context: { user, settings: { search_path } } } });
  const saying = (text) => ({ detail: expect.stringContaining(text) });
  expect(await check(lost, { ...as("shop", '"$user", public'), url: urlOf("outsider") })).toMatchObject({
    reason: "context_differs",
    ...saying("schema shop"),
  });
  expect(await check(lost, as("outsider", "shop, public"))).toMatchObject({
    verdict: "match",
    ...saying("not the application's"),
  });
  expect(await check(lost)).toMatchObject({ reason: "context_differs", ...saying("shop.orders") });
  expect(await check("TABLE public.orders")).toMatchObject({ verdict: "match" });
  expect(await check("TABLE hidden")).toMatchObject({ verdict: "match", ...saying("other.hidden") });
});

test.each([
  [
    "values",
    [/faulty_brin/, /faulty_brin/, /\$1 is ambiguous: it may be NULL/, /\$1 is ambiguous: it may be an array/],
  ],
  ["bare", [/faulty_brin/, ...Array(3).fill(/parameters are missing. Set enhancedDatabaseReporting/)]],
])("spans of the stock instrumentation are verified, or say why not: %s", async (mode, details) => {
  const service = await collector();
  await promisify(execFile)(process.execPath, ["test/conformance/stock-pg-application.cjs", service.url, url, mode]);
  expect((await decided(service)).map(({ detail }) => detail)).toEqual(
    details.map((detail) => expect.stringMatching(detail)),
  );
});

test("prunewatch's own statements are not recorded, and another database's are not rerun here", async () => {
  const service = await collector();
  const spanOf = (text, database) => jsonSpan({ "db.system": "postgresql", "db.statement": text, "db.name": database });
  await sendSpans(service.url, [
    spanOf(`${OWN_QUERY_MARK}TABLE sound`, new URL(url).pathname.slice(1)),
    spanOf("TABLE sound", "other"),
  ]);
  expect(await decided(service)).toMatchObject([{ reason: "no_source" }]);
});

test("a stale index opens an incident, whose setting stops the harm, and a REINDEX resolves it", async () => {
  const { file } = configure();
  const service = await serve(await newStoreLocation(), "--config", file);
  onTestFinished(() => service.stop());
  const pool = instrumentPg(newPool(), { url: service.url });
  onTestFinished(() => pool.end());
  const lost = async () => (await pool.query("SELECT id FROM faulty WHERE shift(id) = $1", [3999999])).rows;
  expect(await lost()).toEqual([]);
  await shutdown();
  const incident = async () => (await fetch(`${service.url}/api/incidents/1`)).json();
  await vi.waitUntil(async () => (await incident()).id, { timeout: 30_000 });
  const { findings, mitigation } = await incident();
  expect([findings[0].file, mitigation.setting]).toEqual(["public.faulty_brin", "SET enable_bitmapscan = off;"]);
  await pool.query(mitigation.setting);
  expect(await lost()).toEqual([{ id: 1000 }]);
  await pool.query("REINDEX INDEX faulty_brin");
  expect(await cli(["check", "--incident", "1", "--url", service.url])).toMatchObject({ code: 0 });
  await vi.waitUntil(async () => (await incident()).state === "resolved", { timeout: 60_000 });
});
