import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, expect, test, vi } from "vitest";
import { instrumentDuckDB, shutdown } from "../../src/client/index.js";
import { cli } from "../support/cli.js";
import { raiseMinimum, writeNumbers } from "../support/parquet.js";
import { checker, HIDDEN, LOOSE_SQL, SOUND_SQL, verdictsIn } from "./suite.js";

const { check, collector, configure, scratch } = checker(() => ({ engine: "duckdb", database, roots: [folder] }));
const folder = scratch();
const database = join(folder, "mart.duckdb");
const LOST = 'SELECT big, amount, "at" FROM faulty WHERE n = 7777777';

async function withDatabase(use, options = {}) {
  const instance = await DuckDBInstance.create(database, options);
  const connection = await instance.connect();
  try {
    return await use(connection);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** Raises a minimum in the file's metadata, where it is a LEB128 number, and mends the checksums of its blocks. */
function raiseStoredMinimum(minimum) {
  const [HEADERS, BLOCK] = [3 * 4096, 256 * 1024];
  const bytes = readFileSync(database);
  const encoded = Buffer.from([0, 7, 14, 21].map((shift) => ((minimum >> shift) & 127) | (shift < 21 ? 128 : 0)));
  for (let at = bytes.indexOf(encoded); at >= 0; at = bytes.indexOf(encoded)) bytes[at] += 1;
  for (let start = HEADERS; start < bytes.length; start += BLOCK) {
    let sum = 5381n;
    for (let at = start + 8; at < start + BLOCK; at += 8)
      sum ^= BigInt.asUintN(64, bytes.readBigUInt64LE(at) * 0xbf58476d1ce4e5b9n);
    bytes.writeBigUInt64LE(sum, start);
  }
  writeFileSync(database, bytes);
}

beforeAll(async () => {
  const orders = writeNumbers(join(folder, "orders.parquet"), raiseMinimum);
  await withDatabase((db) =>
    db.run(`CREATE TABLE sound AS SELECT range AS id, 10 * id AS v, id % 5 AS k, sqrt(id + 2) AS x FROM range(300000);
      CREATE TABLE faulty AS SELECT (7777777 + 3 * range)::INT AS n, ${HIDDEN.big} AS big, ${HIDDEN.amount} AS amount, TIMESTAMP '${HIDDEN.at}' AS "at" FROM range(10);
      CREATE SCHEMA other; CREATE TABLE other.sound AS SELECT 1 AS one; CREATE VIEW other.ones AS FROM sound;
      CREATE MACRO coin() AS random() < 0.5;
      CREATE VIEW orders AS FROM '${orders}'`),
  );
  raiseStoredMinimum(7777777);
});

test("a false zone map in the file is a mismatch, and the lost row's values survive", async () => {
  expect(await check(LOST)).toMatchObject({ verdict: "mismatch", cause: "unknown", missing_rows: [HIDDEN] });
});

test.each([...SOUND_SQL, "SELECT one FROM other.ones JOIN mart.main.sound ON one = id"])(
  "sound data is a match: %s",
  async (sql) => {
    expect(await check(sql)).toMatchObject({ verdict: "match" });
  },
);

test("the counters show that only the pruned run skipped", async () => {
  expect(await check(SOUND_SQL[0])).toMatchObject({
    pruned: { groups_read: 1 },
    reference: { groups_read: 3, groups_considered: 3 },
  });
});

test.each([...LOOSE_SQL, "SELECT count(*) FROM sound WHERE coin()"])(
  "a query with several answers raises no alarm: %s",
  async (sql) => {
    const { verdict, reason } = await check(sql);
    expect(["match", "nondeterministic"]).toContain(reason ?? verdict);
  },
);

test("a write is refused, and the file is left as it was and unlocked, even by a runaway query", async () => {
  const before = readFileSync(database);
  expect(await check("DELETE FROM sound")).toMatchObject({ reason: "refused" });
  expect(await check("SELECT sum(hash(a.id, b.id)) FROM sound a, sound b", { budget: { time: "3s" } })).toMatchObject({
    reason: "over_budget",
  });
  await vi.waitFor(() => withDatabase(() => {}), 10_000);
  expect(await check("FROM sound WHERE coin()")).toMatchObject({ reason: "nondeterministic" });
  expect(await check(SOUND_SQL[0])).toMatchObject({ verdict: "match" });
  await withDatabase(() => {});
  expect(readFileSync(database).equals(before)).toBe(true);
});

test("the file's views over Parquet are checked like any other", async () => {
  expect(await check("FROM orders WHERE v = 1000")).toMatchObject({ verdict: "mismatch", cause: "metadata" });
});

test.each([
  ["READ_WRITE", { reason: "not_replayable", detail: expect.stringContaining("holds open for writing") }],
  ["READ_ONLY", { verdict: "mismatch" }],
])("while the application has the file open %s, its views over Parquet are replayed", async (access_mode, onTable) => {
  const service = await collector();
  await withDatabase(
    async (connection) => {
      const db = instrumentDuckDB(connection, { url: service.url });
      for (const sql of [LOST, "FROM orders WHERE v = 1000"])
        expect((await db.runAndReadAll(sql)).getRows()).toEqual([]);
      await shutdown();
      await service.reconcile();
      const doctor = await cli(["doctor", "--config", configure().file, "--url", service.url]);
      expect(doctor).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/database app: (3 tables|another process)/),
      });
    },
    { access_mode },
  );
  expect(await verdictsIn(service)).toMatchObject([{ ...onTable, snapshot: null }, { verdict: "mismatch" }]);
});
