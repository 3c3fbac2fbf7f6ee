import fc from "fast-check";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../support/postgres-server.js";
import { newStoreLocation } from "../support/stores.js";
import { POSTGRES_DATA } from "./postgres-data.js";
import { checker, conformance, LOOSE_SQL, SOUND_SQL } from "./suite.js";

let url: string;
let db: pg.Pool;
const tools = checker(() => ({ engine: "postgres", url }));
const { check } = tools;
const LOST = "FROM faulty WHERE shift(id) = 3999999";

beforeAll(async () => {
  url = (await newStoreLocation()).url.replace("postgres@", "postgres:hunter2@");
  db = new pg.Pool({ connectionString: url });
  await db.query(POSTGRES_DATA);
});
afterAll(() => db.end());

conformance(tools, {
  system: "postgresql",
  url: () => url,
  faulty: { sql: `SELECT big, amount, at ${LOST}`, culprit: "public.faulty_brin" },
  neighbours: [
    ["SELECT 9007199254740993", "SELECT 9007199254740992"],
    ["SELECT 12345678901234567890.000000001", "SELECT 12345678901234567890.000000002"],
    ["SELECT timestamp '2024-01-01 00:00:00.000001'", "SELECT timestamp '2024-01-01 00:00:00.000002'"],
  ],
  sound: [...SOUND_SQL, "SELECT now(), count(*) FROM sound", "SELECT $x$ it's $x$, E'\\'', '{\"a\":1}'::jsonb ? 'a'"],
  nondeterministic: [
    ...LOOSE_SQL,
    "SELECT id FROM sound WHERE random() < 0.5",
    "SELECT array_agg(id) FROM sound WHERE k = 1 AND id < 30",
    "SELECT DISTINCT ON (k) k, id FROM sound ORDER BY k",
    "SELECT count(*) FROM sound TABLESAMPLE BERNOULLI (50)",
  ],
  concurrent: {
    sql: "SELECT count(*), sum(v) FROM busy WHERE v >= 0",
    write: (n) => db.query(`INSERT INTO busy VALUES (${n}, ${n}); UPDATE busy SET v = v + 1 WHERE id = ${n >> 1}`),
  },
  objects: async () => (await db.query("SELECT (SELECT count(*) FROM pg_class) AS tables, count(*) FROM pg_proc")).rows,
  everything: "SELECT id, v FROM sound",
  writes: [
    "DELETE FROM sound",
    "SELECT 1; COMMIT; DELETE FROM sound",
    "WITH gone AS (DELETE FROM sound RETURNING id) SELECT * FROM gone",
    "SELECT * INTO copy FROM sound",
    "SELECT * FROM sound FOR UPDATE",
  ],
  runaway: {
    sql: "SELECT count(*) FROM sound a, sound b, sound c",
    isRunning: async () =>
      (await db.query("SELECT FROM pg_stat_activity WHERE query LIKE '/* prunewatch%SELECT count(*) FROM sound a%'"))
        .rowCount > 0,
  },
});

test.each([
  [`SELECT id ${LOST}`, /public\.faulty_brin: the brin index is wrong about the rows in blocks \d+-\d+\.$/],
  [
    "SELECT id FROM parted WHERE shift(id) > 3000000",
    /public\.parted_low: the partition holds rows outside its bounds/,
  ],
  ["SELECT id FROM parent WHERE shift(id) > 3000000", /public\.child: the table holds rows that fail its CHECK low/],
])("a mismatch says where the fault is: %s", async (sql, detail) => {
  expect(await check(sql)).toMatchObject({
    verdict: "mismatch",
    cause: "metadata",
    detail: expect.stringMatching(detail),
  });
});

test("the blocks named hold the lost row", async () => {
  const [, first, last] = /blocks (\d+)-(\d+)/.exec((await check(`SELECT id ${LOST}`)).detail).map(Number);
  const [{ block }] = (await db.query("SELECT (ctid::text::point)[0] AS block FROM faulty WHERE id = 1000")).rows;
  expect([first, last]).toEqual([block - (block % 4), block - (block % 4) + 3]);
});

test.each([
  "SELECT id FROM faulty WHERE shift(id) > 3990 ORDER BY id LIMIT 3",
  "SELECT sum(x) FROM faulty WHERE shift(id) > 3990",
  "SELECT sum(x * (id <> 1000)::int + 1e-9) FROM faulty WHERE shift(id) > 3990",
  "SELECT sum(id) FROM (SELECT id FROM faulty WHERE shift(id) > 3990 ORDER BY k LIMIT 4) AS few",
])("limits and float sums do not hide a fault: %s", async (sql) => {
  expect(await check(sql)).toMatchObject({ verdict: "mismatch", cause: "metadata" });
});

test("an index of an unknown kind may be approximate, and raises no alarm", async () => {
  await db.query(`CREATE ACCESS METHOD nearly TYPE INDEX HANDLER brinhandler;
    CREATE OPERATOR CLASS nearly_ops DEFAULT FOR TYPE int USING nearly AS
      OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 brin_minmax_opcinfo(internal),
      FUNCTION 2 brin_minmax_add_value(internal, internal, internal, internal),
      FUNCTION 3 brin_minmax_consistent(internal, internal, internal), FUNCTION 4 brin_minmax_union(internal, internal, internal);
    CREATE FUNCTION blur(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n; END';
    CREATE TABLE near AS TABLE sound;
    CREATE INDEX ON near USING nearly (blur(id)) WITH (pages_per_range = 1);
    ANALYZE near;
    CREATE OR REPLACE FUNCTION blur(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n + 1; END'`);
  expect((await check("SELECT v FROM near WHERE blur(id) = 4000")).detail).toContain(
    "nearly, which may be approximate",
  );
});

test("floats that an index sums in another order match within tolerance", async () => {
  await db.query(`CREATE TABLE sums AS SELECT id, sqrt(id) AS x, repeat('.', 500) AS pad FROM generate_series(1, 3000) id;
    CREATE INDEX ON sums (id DESC, x)`);
  await db.query("VACUUM ANALYZE sums");
  expect(await check("SELECT sum(x) FROM sums WHERE id > 5")).toMatchObject({ verdict: "match", tolerance: true });
});

test("generated queries over sound data never mismatch", async () => {
  const query = fc
    .tuple(
      fc.constantFrom(
        "id",
        "k",
        "DISTINCT k",
        "id, x",
        "DISTINCT ON (k) id",
        "k, sum(x) OVER (ORDER BY k)",
        "k, lag(id) OVER (ORDER BY k)",
      ),
      fc.constantFrom(
        "sound",
        "(SELECT id, k, v, x FROM sound ORDER BY k LIMIT 900) s",
        "(SELECT * FROM sound ORDER BY k LIMIT 900) s",
      ),
      fc.constantFrom("k = 1 AND id < 60", "v < 900", "k >= 0"),
      fc.constantFrom("", "ORDER BY k", "ORDER BY k DESC"),
      fc.constantFrom("", "LIMIT 4", "LIMIT 4 OFFSET 2", "FETCH FIRST 2 ROWS ONLY"),
    )
    .map(([columns, from, where, order, limit]) => `SELECT ${columns} FROM ${from} WHERE ${where} ${order} ${limit}`);
  const ends = new Set();
  for (const sql of fc.sample(query, { seed: 7, numRuns: 100 })) {
    const { verdict, reason } = await check(sql);
    expect(["match", "nondeterministic"], sql).toContain(reason ?? verdict);
    ends.add(reason ?? verdict);
  }
  expect(ends.size).toBe(2);
});

test("a function with side effects is refused, however it is reached", async () => {
  await db.query(`CREATE SEQUENCE tickets;
    CREATE FUNCTION ring(int) RETURNS int LANGUAGE sql AS $$ SELECT 1 FROM pg_advisory_lock(7) $$;
    CREATE FUNCTION ring_row(sound) RETURNS int LANGUAGE sql AS $$ SELECT ring(1) $$;
    CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = ring);
    CREATE DOMAIN loud AS int CHECK (ring(VALUE) = 1);
    CREATE DOMAIN louder AS loud;
    CREATE TYPE bells AS (peal loud[]);
    CREATE FUNCTION takes(loud) RETURNS int STABLE LANGUAGE sql AS 'SELECT 1';
    CREATE FUNCTION defaults(a int DEFAULT 0, b int DEFAULT ring(1)) RETURNS int STABLE LANGUAGE sql AS 'SELECT b';
    CREATE VIEW inner_view AS SELECT ring(1);
    CREATE VIEW outer_view AS SELECT * FROM inner_view`);
  for (const sql of [
    "SELECT nextval('tickets')",
    "SELECT PG_CATALOG.Pg_Advisory_Lock /* */ (7)",
    "SELECT set_config('enable_bitmapscan', 'on', true)",
    "SELECT s.ring_row FROM sound s",
    "SELECT g.ring FROM generate_series(1, 2) AS g",
    "SELECT (id).ring FROM sound",
    "SELECT id::loud FROM sound",
    "SELECT CAST(1 AS louder)",
    "SELECT '({1})'::bells",
    "SELECT takes(1)",
    "SELECT defaults()",
    "SELECT ### 1",
    "TABLE outer_view",
    'SELECT U&"r\\0069ng"(1)',
    "SELECT query_to_xml('SELECT ring(1)', true, true, '')",
  ]) {
    expect({ sql, ...(await check(sql)) }).toMatchObject({ sql, reason: "refused", reference: null });
  }
});

test("a column that has a function's name calls nothing, and a harmless domain or default passes", async () => {
  await db.query(`CREATE DOMAIN positive AS int CHECK (VALUE > 0);
    CREATE FUNCTION plus(a int, b int DEFAULT abs(-1)) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT a + b';
    CREATE TABLE events (id positive, system text, setseed int)`);
  const sql = "SELECT e.system, e.setseed, public.events.system, plus(1)::positive FROM events e, public.events";
  expect(await check(sql)).toMatchObject({ verdict: "match" });
});

describe("equal values that are spelt differently", () => {
  // The index gives the rows in the opposite order to the heap.
  beforeAll(async () => {
    await db.query(`CREATE TABLE spelt AS
        SELECT -id AS id, v, ARRAY[v] AS list, jsonb_build_object('a', v) AS doc, '{"a": 1}'::jsonb AS tidy, pad
        FROM (SELECT id, pad, CASE id % 2 WHEN 0 THEN 1.0 ELSE 1.00 END AS v FROM sound ORDER BY id) AS numbered;
      CREATE INDEX ON spelt (id); ANALYZE spelt`);
  });

  test.each([
    "SELECT DISTINCT doc FROM spelt WHERE id > -2",
    "SELECT doc->>'a' FROM spelt WHERE id > -2 GROUP BY doc",
    "SELECT max(v)::text FROM spelt WHERE id > -2",
    "SELECT DISTINCT list FROM spelt WHERE id > -2",
  ])("raise no alarm: %s", async (sql) => {
    expect(await check(sql)).toMatchObject({ reason: "nondeterministic", detail: expect.stringContaining("spelt") });
  });

  test.each([
    `SELECT max(v) FROM spelt WHERE EXISTS (SELECT ${LOST})`,
    `SELECT DISTINCT tidy FROM spelt WHERE EXISTS (SELECT ${LOST})`,
    `SELECT id, count(*) FROM spelt WHERE doc ? 'a' AND EXISTS (SELECT ${LOST}) GROUP BY id`,
  ])("hide no fault where the spelling cannot show: %s", async (sql) => {
    expect(await check(sql)).toMatchObject({ verdict: "mismatch" });
  });
});

test("a role sees only what it is granted, and row security is stated", async () => {
  await db.query(`CREATE ROLE watcher LOGIN; CREATE TABLE private AS SELECT 1 AS n;
    ALTER TABLE private ENABLE ROW LEVEL SECURITY; GRANT SELECT ON private TO watcher`);
  const asWatcher = {
    url: url.replace("postgres:hunter2", "watcher"),
    replay: { context: { settings: { role: "postgres" } } },
  };
  expect(await check("TABLE sound", asWatcher)).toMatchObject({ reason: "refused" });
  expect(await check("TABLE private", asWatcher)).toMatchObject({
    verdict: "match",
    detail: expect.stringContaining("row security"),
  });
});

test("budgets of rows and bytes hold", async () => {
  expect(await check("TABLE sound", { budget: { rows: 10 } })).toMatchObject({ reason: "over_budget" });
  expect(await check("TABLE sound", { budget: { bytes: "1KiB" } })).toMatchObject({ reason: "over_budget" });
});

test("reruns go to the replica when there is one", async () => {
  const replica = await startPostgres({ replicaOf: url });
  onTestFinished(replica.remove);
  const replica_url = new URL(new URL(url).pathname, replica.url).href;
  const { verdict, missing_rows } = await check(`SELECT current_setting('port') AS port ${LOST}`, { replica_url });
  expect({ verdict, missing_rows }).toEqual({
    verdict: "mismatch",
    missing_rows: [{ port: new URL(replica.url).port }],
  });
});
