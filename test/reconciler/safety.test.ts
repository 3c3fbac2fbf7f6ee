import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { DEFAULT_BUDGET } from "../../src/core/source.js";
import { Sandbox } from "../../src/engines/duckdb/sandbox.js";
import { versionOf } from "../../src/metadata/files/file-version.js";
import { RerunProcess } from "../../src/reconciler/rerun-process.js";
import { raiseMinimum, writeNumbers } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const disk = scratch();
const root = join(disk, "lake");
const inside = writeNumbers(join(root, "t.parquet"));
const outside = writeNumbers(join(disk, "lake-private", "secret.parquet"));
writeFileSync(join(root, "notes.csv"), "a\n1\n");
symlinkSync(outside, join(root, "link.parquet"));
symlinkSync(join(disk, "lake-private"), join(root, "linked"));

function contents() {
  return readdirSync(disk, { recursive: true }).map((name) => {
    const stats = statSync(join(disk, name));
    return [
      name,
      stats.mtimeMs,
      stats.isFile() &&
        createHash("sha256")
          .update(readFileSync(join(disk, name)))
          .digest("hex"),
    ];
  });
}

const before = contents();
const reruns = new RerunProcess();
const rerun = (replay, budget = {}) =>
  reruns.verify({ source: sourceOf({ tables: { t: inside }, roots: [root], budget }), replay });

afterEach(() => expect(contents()).toEqual(before));
afterAll(() => reruns.close());

const WRITES = [
  `COPY t TO '${inside}'`,
  `WITH x AS (COPY (SELECT 1) TO '${inside}') SELECT 1`,
  `SELECT (WITH x AS (COPY (SELECT 1) TO '${root}/new.parquet') SELECT 1)`,
  `SELECT 1; COPY t TO '${root}/new.parquet'`,
  `EXPLAIN ANALYZE COPY t TO '${root}/new.parquet'`,
  `EXPORT DATABASE '${root}/export'`,
  `ATTACH '${root}/new.duckdb'`,
  "WITH x AS (DELETE FROM t RETURNING 1) FROM x",
  "CREATE TABLE x AS FROM t",
  "SET lock_configuration = false",
  "INSTALL httpfs",
  `FROM enable_logging(storage = 'file', storage_path = '${root}/log')`,
  `FROM system.main.enable_profiling(save_location = '${root}/profile.json')`,
  `FROM query('COPY t TO ''${root}/new.parquet''')`,
  "SELECT json_serialize_plan('FROM enable_logging()')",
  "SELECT write_log('x')",
  "SELECT 1\0; COPY t TO 'x'",
];

const READS_OUTSIDE = [
  `FROM read_parquet('${outside}')`,
  `FROM '${outside}'`,
  `FROM read_parquet('${root}/../lake-private/secret.parquet')`,
  `FROM read_parquet('${root}/*/../../lake-private/*.parquet')`,
  `FROM read_parquet('${root}*/*.parquet')`,
  `FROM read_parquet(['${inside}', '${outside}'])`,
  `FROM read_parquet('${disk}' || '/lake-private/secret.parquet')`,
  `FROM read_parquet('${root}/link.parquet')`,
  `FROM read_parquet('${root}/linked/*.parquet')`,
  `FROM t WHERE v IN (SELECT v FROM parquet_scan('${outside}'))`,
  `FROM read_parquet('${inside}', filename = (SELECT max(s) FROM '${outside}'))`,
  "FROM read_parquet('s3://bucket/key.parquet')",
  `FROM '${root}/notes.csv'`,
  `FROM read_text('${outside}')`,
  `FROM glob('${disk}/**')`,
  `FROM parquet_metadata('${outside}')`,
  `SUMMARIZE '${outside}'`,
  "FROM duckdb_settings()",
  "WITH RECURSIVE pg_settings AS (FROM pg_settings UNION FROM pg_settings) FROM pg_settings",
  "FROM information_schema.tables",
  "SELECT sleep_ms(100000)",
];

test.each([...WRITES, ...READS_OUTSIDE].map((sql) => [sql.replaceAll(disk, ""), sql]))("refuses %s", async (_, sql) => {
  expect(await rerun({ sql })).toMatchObject({ verdict: "inconclusive", reason: "refused", reference: null });
});

const place = { database: "memory", schema: "main" };
const contextOf = (definitions, settings = {}) => ({ ...place, settings, folder: root, definitions });

test("what is refused in a query is refused in a view, a macro, a default or a parameter", async () => {
  const hostile = `(WITH x AS (COPY (SELECT 1) TO '${inside}') SELECT 1)`;
  const macro = (fields) => contextOf([{ ...place, kind: "macro", name: "m", sql: "a", ...fields }]);
  const replays = [
    ...[...WRITES, ...READS_OUTSIDE].map((sql) => ({
      sql: "FROM v",
      context: contextOf([{ ...place, kind: "view", name: "v", sql }]),
    })),
    { sql: "SELECT m()", context: macro({ sql: hostile }) },
    { sql: "SELECT m()", context: macro({ sql: `1; COPY t TO '${inside}'` }) },
    { sql: "SELECT m()", context: macro({ parameters: [{ name: "a", default: hostile }] }) },
    { sql: "SELECT m(1)", context: macro({ parameters: [{ name: "a", type: `INT) + ${hostile} + CAST(1 AS INT` }] }) },
    { sql: "SELECT m()", context: macro({ sql: "m() + m()" }) },
    { sql: "FROM read_parquet($1)", parameters: [{ name: "1", value: outside }] },
    { sql: "FROM 'secret.parquet'", context: { ...contextOf([]), folder: join(disk, "lake-private") } },
    { sql: "FROM t", context: contextOf([], { log_query_path: join(root, "log") }) },
  ];
  for (const replay of replays) expect((await rerun(replay)).reason, JSON.stringify(replay)).toBe("refused");
});

test("a setting's value and a bind method stay data", async () => {
  const context = contextOf([], { TimeZone: `UTC'; COPY t TO '${inside}'; --` });
  expect((await rerun({ sql: "FROM t", context })).reason).toBe("context_differs");
  const parameters = [{ name: "1", value: 1, method: "destroySync" }];
  expect((await rerun({ sql: "SELECT $1", parameters })).reason).toBe("not_replayable");
});

test("behind the guard, the engine itself can open only the pinned files", async () => {
  const sandbox = await Sandbox.create(DEFAULT_BUDGET, scratch());
  await sandbox.lockTo([versionOf(inside)]);
  for (const sql of [
    `FROM '${outside}'`,
    `COPY (SELECT 1) TO '${root}/new.csv'`,
    "SET enable_external_access = true",
  ]) {
    await expect(sandbox.connection.run(sql)).rejects.toThrow(/Permission|locked/);
  }
  sandbox.close();
});

test.each([
  ["time", "SELECT sum(hash(a.id + range)) FROM t a, range(10000000000000)", { seconds: 1 }],
  ["time", "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r", { seconds: 1 }],
  ["time", "SELECT damerau_levenshtein(repeat(s, 900), repeat('z', 9000)) FROM t", { seconds: 1 }],
  ["memory", "SELECT len(list(range)) FROM range(1000000000)", { memoryBytes: 64 * 2 ** 20 }],
  ["memory", "SELECT sum(len(repeat(s, 20000000))) FROM t", { memoryBytes: 64 * 2 ** 20 }],
  ["rows", "FROM range(100000000000)", { rows: 10_000 }],
  ["bytes", "FROM t", { bytes: 100 }],
])("a query past budget.%s is stopped, and the next one runs: %s", async (limit, sql, budget) => {
  expect(await rerun({ sql }, budget)).toMatchObject({ reason: "over_budget", detail: expect.stringContaining(limit) });
  expect((await rerun({ sql: `SELECT count(*) FROM '${inside}' WHERE v > 5` })).verdict).toBe("match");
});

test("a kept sandbox gives no later query a file, a setting or an old version of the data", async () => {
  const folder = scratch();
  const source = sourceOf({ tables: { t: writeNumbers(join(folder, "t.parquet")) } });
  const hour = (TimeZone) => ({ sql: "SELECT hour(to_timestamp(0)) FROM t", context: contextOf([], { TimeZone }) });
  const checksumOf = async (replay) => (await reruns.verify({ source, replay })).reference.checksum;
  expect(await checksumOf(hour("UTC"))).not.toBe(await checksumOf(hour("Asia/Tokyo")));
  expect((await rerun({ sql: `FROM '${folder}/t.parquet'` })).reason).toBe("refused");
  const query = { source, replay: { sql: "FROM t WHERE v = 1000" } };
  expect((await reruns.verify(query)).verdict).toBe("match");
  writeNumbers(join(folder, "t.parquet"), raiseMinimum);
  expect((await reruns.verify(query)).verdict).toBe("mismatch");
});

test("an engine that dies takes only its own process with it", async () => {
  await rerun({ sql: "FROM t" });
  const { pid } = reruns.process.child;
  const running = rerun({ sql: "SELECT sum(hash(range)) FROM range(10000000000000)" });
  setTimeout(() => process.kill(pid, "SIGKILL"), 200);
  expect((await running).reason).toBe("engine_error");
  expect((await rerun({ sql: "FROM t" })).verdict).toBe("match");
});
