import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { DuckDBConnection } from "@duckdb/node-api";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { instrumentDuckDB, shutdown } from "../../../src/client/index.js";
import { SharingProcess } from "../../../src/reconciler/reruns/sharing-process.js";
import { share, verify } from "../../../src/reconciler/verify.js";
import { connectTo, faults, plant } from "../../property/lake.js";
import { deterministicQuery, draw, SEED } from "../../property/queries.js";
import { expectSameVerdict, verifyBothWays } from "../../support/both-ways.js";
import { add, commit, header, inlineVector } from "../../support/delta-log.js";
import { narrowFooter, times, writeNumbers, writeTable } from "../../support/parquet.js";
import { scratchFolders } from "../../support/scratch.js";
import { startCollector } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";
import { startSpanSink } from "../../support/span-sink.js";

const scratch = scratchFolders();
const work = scratch();
const root = scratch();
const duckdb = await DuckDBConnection.create();
await duckdb.run(`
  COPY (
    SELECT range AS id, range % 3 AS part, ['a', 'A', '', NULL, 'é' || chr(0)][range % 5 + 1] AS word, 'n' || range AS "Unique name",
      ['1.5', 'NaN', '-0.0', NULL, '-inf'][range % 5 + 1]::DOUBLE AS x, (range / 7)::DECIMAL(38, 9) AS price,
      {a: range, b: [range::VARCHAR, NULL]} AS nested, MAP {'k': range} AS pairs, to_json({n: range % 2}) AS doc,
      make_timestamp_ns(range) AS fine, to_timestamp(range * 9999) AS zoned, encode(range::VARCHAR) AS bytes,
      NULL::VARCHAR AS nothing, range AS rowid, range % 4 AS c0
    FROM range(300)
  ) TO '${root}/hive' (FORMAT parquet, PARTITION_BY part)`);
writeTable(join(root, "mixed/a.parquet"), { id: ["INT32", [1, 2]], v: ["INT32", [3, 4]] }, 10);
writeTable(join(root, "mixed/b.parquet"), { v: ["STRING", ["five"]], id: ["INT32", [3]], late: ["INT32", [6]] }, 10);
writeTable(join(root, "delta/a.parquet"), { id: ["INT32", [1, 2, 3, 4]] }, 10);
commit(join(root, "delta"), 0, [
  ...header({ id: "integer", day: "string" }, { partitionColumns: ["day"], features: ["deletionVectors"] }),
  add("a.parquet", {}, { partitionValues: { day: "monday" }, deletionVector: inlineVector([1]) }),
]);
const source = sourceOf({
  tables: { t: join(root, "hive"), mixed: join(root, "mixed"), delta: join(root, "delta") },
  roots: [root],
});

const sessionWith = (settings) => ({ database: "memory", schema: "main", folder: root, definitions: [], settings });
const bothWays = (sql, settings = {}) =>
  verifyBothWays({ source, replay: { sql, context: sessionWith(settings) } }, work);
const offer = (waiting, on = source) =>
  share({ source: on, scratch: work, waiting: waiting.map(([sql, count]) => ({ replay: { sql }, count })) });
const onCopies = (sql, on = source) => verify({ source: on, replay: { sql }, shared: true }, work);

describe("a copy", () => {
  test.each([
    "FROM t",
    "SELECT typeof(COLUMNS(*)) FROM t WHERE id = 1",
    "SELECT t FROM t WHERE part = 1",
    "SELECT word, count(*), max(x), min(x) FROM t GROUP BY word ORDER BY word",
    "SELECT id FROM t WHERE word = 'absent' OR word > 'A' OR nothing IS NOT NULL",
    "SELECT id, x FROM t WHERE x > 5",
    `SELECT nested.b[1], doc->>'n', "UNIQUE NAME", rowid, c0 FROM t WHERE price > 40`,
    "SELECT b FROM t AS renamed(a, b) WHERE a < 9",
    "SELECT id FROM (SELECT id, word, fine FROM t) WHERE id = 7",
    "SELECT read_parquet.id FROM read_parquet('hive/*/*.parquet', hive_partitioning = false) WHERE id < 9",
    "FROM read_parquet('mixed/*.parquet', union_by_name = true)",
    "WITH copy0 AS (SELECT 1 AS id) SELECT t.id, delta.day FROM t JOIN delta USING (id) ANTI JOIN copy0 USING (id)",
    "WITH s AS MATERIALIZED (FROM t) SELECT a.id FROM s AS a, s AS b WHERE a.id = 3 AND b.id = 4",
    "FROM delta",
  ])("gives the plain reference's result: %s", async (sql) => {
    const { plain, shared } = await bothWays(sql, { TimeZone: "Asia/Kolkata" });
    expect(plain.verdict).toBe("match");
    expect(shared).toMatchObject({
      verdict: "match",
      reference: { checksum: plain.reference.checksum, groups_read: null },
    });
  });

  test.each([
    ["SELECT id, 'x' AS filename FROM t WHERE filename = 'x'", {}],
    ["SELECT max(file_row_number), max(id) FROM t", {}],
    ["SELECT DISTINCT word FROM t WHERE id = 1", { default_collation: "nocase" }],
    ["SELECT v FROM mixed LIMIT 1", {}],
  ])("is not used where it could mean something else, or cannot be made: %s", async (sql, settings) => {
    expect((await bothWays(sql, settings)).shared).toBeUndefined();
  });

  test("holds only the columns that many queries want", async () => {
    const waiting = [
      ["SELECT id FROM mixed WHERE id > 0", 8],
      ["FROM mixed", 7],
    ];
    expect(await offer(waiting)).toBe(true);
    expect((await onCopies("SELECT sum(id) FROM mixed")).verdict).toBe("match");
    expect((await onCopies("SELECT sum(id), count(v) FROM mixed")).reason).toBe("not_replayable");
  });

  test("does not outlive its files' versions", async () => {
    const changing = sourceOf({ tables: { t: scratch() } });
    const [sql, file] = ["SELECT max(id) FROM t", (name) => join(changing.tables.t.path, name)];
    for (const change of [() => writeNumbers(file("b.parquet")), () => writeNumbers(file("a.parquet"))]) {
      writeNumbers(file("a.parquet"));
      await offer([[sql, 8]], changing);
      expect((await onCopies(sql, changing)).verdict).toBe("match");
      change();
      expect((await onCopies(sql, changing)).reason).toBe("not_replayable");
    }
  });
});

test("generated queries over narrowed bounds get the same verdict on copies", async () => {
  const sink = await startSpanSink();
  const lakes = scratch();
  const verdicts = [];
  for (const [index, planted] of draw(faults, SEED, 3).entries()) {
    plant(join(lakes, String(index)), planted);
    const db = instrumentDuckDB(await connectTo(join(lakes, String(index))), { url: sink.url, sampleRate: 1 });
    for (const { sql } of draw(deterministicQuery, SEED + index, 30)) await db.runAndReadAll(sql).catch(() => {});
    const spans = await sink.take();
    const waiting = spans.map(({ replay }) => ({ replay: JSON.parse(replay), count: 8 }));
    await share({ source: sourceOf({ roots: [lakes] }), scratch: work, waiting });
    for (const { replay, ...reported } of spans) {
      const outcomes = await verifyBothWays(
        { source: sourceOf({ roots: [lakes] }), replay: JSON.parse(replay), reported },
        work,
      );
      expectSameVerdict(outcomes);
      verdicts.push(outcomes.shared?.verdict);
    }
  }
  sink.close();
  expect(verdicts.filter((verdict) => verdict === "mismatch").length).toBeGreaterThan(5);
  expect(verdicts.filter((verdict) => verdict === "match").length).toBeGreaterThan(45);
});

describe("the reconciler", async () => {
  const folder = scratch();
  mkdirSync(join(folder, "lake"));
  const file = join(folder, "lake/t.parquet");
  await duckdb.run(`
    COPY (SELECT range::INT AS id, hash(range) AS v, repeat(md5(range::VARCHAR), 5) AS wide FROM range(400000)) TO '${file}'`);
  narrowFooter(file, 122_880, 122_881);

  async function verdictsOf(queries, budget = {}) {
    const service = await startCollector(scratch(), { sources: [sourceOf({ roots: [folder], budget })] });
    const db = instrumentDuckDB(duckdb, { url: service.url, sampleRate: 1 });
    for (const query of queries) await db.runAndReadAll(query);
    await shutdown();
    await service.reconcile();
    return service.store
      .selectFrom("prunewatch.verdicts")
      .selectAll()
      .orderBy("sample_id")
      .execute()
      .finally(service.stop);
  }
  const lookups = (column, ids) => ids.map((id) => `SELECT ${column} FROM '${file}' WHERE id = ${id}`);

  test("shares among waiting samples, and takes every mismatch from the files", async () => {
    const verdicts = await verdictsOf(
      lookups(
        "v",
        times(30, (n) => 122_870 + n),
      ),
    );
    expect(verdicts.filter(({ verdict }) => verdict !== "match")).toEqual([verdicts[10]]);
    expect(verdicts[10]).toMatchObject({
      verdict: "mismatch",
      cause: "metadata",
      reference: { rows: 1, groups_read: 4 },
    });
    expect(verdicts.filter(({ settings }) => settings.shared_copy)).toHaveLength(28);
  });

  describe("beside copies", () => {
    const source = sourceOf({ roots: [folder], budget: { memoryBytes: 50 * 2 ** 20 } });
    const replay = { sql: `SELECT max(id), max(v) FROM '${file}'` };
    const other = { source, replay: { sql: "SELECT 1" } };
    async function withCopies() {
      const reruns = new SharingProcess();
      onTestFinished(() => reruns.close());
      await reruns.verify({ source, replay });
      await reruns.share(source, [{ replay, count: 8 }]);
      expect((await reruns.verify({ source, replay })).settings.shared_copy).toBe("true");
      return reruns;
    }

    test("a query that they leave too little memory gets the whole budget", async () => {
      const reruns = await withCopies();
      const hungry = { sql: "SELECT len(list(range)) FROM range(2000000)" };
      expect((await reruns.verify({ source, replay: hungry })).verdict).toBe("match");
      expect(reruns.process.holdsData).toBe(false);
    });

    test("other queries free them once they have gone unused", async () => {
      const reruns = await withCopies();
      await reruns.verify(other);
      expect(reruns.process.holdsData).toBe(true);
      const later = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 31_000);
      await reruns.verify(other).finally(() => later.mockRestore());
      expect(reruns.process.holdsData).toBe(false);
    });

    test("another source's query frees them at once", async () => {
      const reruns = await withCopies();
      const { settings } = await reruns.verify({ source: { ...source, name: "other" }, replay });
      expect([settings.shared_copy, reruns.process.holdsData]).toEqual([undefined, false]);
    });
  });

  test("does without copies that would not fit", async () => {
    const verdicts = await verdictsOf(lookups("wide", times(12, String)), { memoryBytes: 64 * 2 ** 20 });
    expect(verdicts.map(({ verdict, settings }) => [verdict, settings.shared_copy])).toEqual(
      times(12, () => ["match", undefined]),
    );
  });
});
