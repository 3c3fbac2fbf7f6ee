import { appendFileSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { sql } from "kysely";
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { instrumentDuckDB, shutdown } from "../../src/client/index.js";
import { TimeAllowance } from "../../src/core/time-allowance.js";
import { Inconclusive } from "../../src/core/verdict.js";
import { Auditor } from "../../src/reconciler/audit/auditor.js";
import { JobProcess } from "../../src/reconciler/process/job-process.js";
import { readStatus } from "../../src/store/status.js";
import { letFilesSettle } from "../client/application.js";
import { writeSummary } from "../support/forgery.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { raiseMinimum, times, writeNumbers, writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { byName, quiet, startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const lake = scratch();
const [table, exports] = [join(lake, "orders"), join(lake, "exports")];
const source = sourceOf({ tables: { orders: table }, roots: [exports] });
const { url, store, stop, reconcile } = await startCollector(scratch(), { sources: [source], rate: 0 });

afterAll(stop);
afterEach(() => vi.restoreAllMocks());
beforeEach(async () => {
  for (const folder of [table, exports]) rmSync(folder, { recursive: true, force: true });
  const tables = ["spans", "firsts", "samples", "file_audits", "snapshots", "auditors"].map(
    (name) => `prunewatch.${name}`,
  );
  await sql.raw(`TRUNCATE ${tables}, prunewatch_private.snapshot_paths CASCADE`).execute(store);
});

function startAuditor() {
  const auditor = new Auditor(store, byName([source]), quiet, 50);
  onTestFinished(() => auditor.stop());
  return auditor;
}

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
const untilAudit = (expected) => until(async () => expect((await readStatus(store)).audit).toMatchObject(expected));
const audits = () => store.selectFrom("prunewatch.file_audits").selectAll().orderBy("id").execute();
const writeTiny = (name, v = 1) => writeTable(join(table, name), { v: ["INT32", [v]] }, 1);

/** The paths that the service asks its process to read. */
function watchReads() {
  const run = vi.spyOn(JobProcess.prototype, "run");
  const units = () => run.mock.calls.flatMap(([name, input]) => (name === "audit" ? input.units : []));
  return () => units().map(({ file, summary }) => [summary?.path, file?.path].filter(Boolean).join(" "));
}

test("each version of a file is read once, by one of two reconcilers, and across a restart", async () => {
  const files = times(1000, (index) => writeTiny(`day=${index % 10}/${index}.parquet`));
  const reads = watchReads();
  const auditors = [startAuditor(), startAuditor()];
  await untilAudit({ files: 1000, waiting: 0, findings: 0, incomplete: 0 });
  await Promise.all(auditors.map((auditor) => auditor.stop()));
  writeTiny("day=7/7.parquet", 2);
  startAuditor();
  await until(async () => expect(await audits()).toHaveLength(1001));
  expect(reads().sort()).toEqual([...files, files[7]].sort());
  await untilAudit({ files: 1000 });
});

test("a rewrite that keeps size and mtime is noticed, and so is its repair", async () => {
  const path = join(table, "a.parquet");
  const rewrite = (lie?) => utimesSync(writeNumbers(path, lie), 1_700_000_000, 1_700_000_000);
  rewrite();
  const before = statSync(path);
  startAuditor();
  await untilAudit({ files: 1, findings: 0 });
  rewrite(raiseMinimum);
  expect(statSync(path)).toMatchObject({ size: before.size, mtimeMs: before.mtimeMs });
  await untilAudit({ files: 1, findings: 1 });

  const { recent_findings } = await readStatus(store);
  expect(recent_findings).toMatchObject([
    { table: "orders", file: path, row_group: 1, column: "v", kind: "min", row: 100 },
  ]);
  expect(recent_findings[0]).not.toHaveProperty("claimed");
  const values = await store.selectFrom("prunewatch_private.finding_values").selectAll().execute();
  expect(values).toMatchObject([{ finding: { claimed: "1010", actual: "1000" } }]);

  rewrite();
  await untilAudit({ files: 1, findings: 0 });
  expect((await audits()).map(({ verdict, current }) => `${verdict} ${current}`)).toEqual([
    "sound false",
    "unsound false",
    "sound true",
  ]);
});

test("a file that is still being written is tried again, and never reported", async () => {
  const path = writeNumbers(join(table, "a.parquet"));
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.subarray(0, 2000));
  const reads = watchReads();
  startAuditor();
  await until(() => expect(reads().length).toBeGreaterThan(1));
  await untilAudit({ files: 0, waiting: 1 });
  appendFileSync(path, bytes.subarray(2000));
  await untilAudit({ files: 1, waiting: 0 });
  expect(await audits()).toMatchObject([{ verdict: "sound" }]);
});

test("a summary is held against a file that changes, once its writer has had time", async () => {
  const [a, b] = [writeTiny("a"), writeTiny("b")];
  const summary = writeSummary(table, ["a", "b"]);
  const reads = watchReads();
  startAuditor();
  await until(async () => expect(await audits()).toHaveLength(5));
  writeTiny("b", 9);
  await until(async () => expect(await audits()).toHaveLength(6));
  await untilAudit({ findings: 0 });
  writeFileSync(summary, readFileSync(summary));
  await untilAudit({ findings: 1, waiting: 0 });
  expect((await readStatus(store)).recent_findings).toMatchObject([{ file: summary, data_file: b, kind: "max" }]);
  expect(reads().filter((read) => read === a)).toHaveLength(1);
});

test("nothing is read while the budget is spent, and a missing table is named", async () => {
  const reads = watchReads();
  startAuditor();
  await untilAudit({ problems: [`lake.orders: ${table} does not exist.`] });
  const available = vi.spyOn(TimeAllowance.prototype, "available", "get").mockReturnValue(false);
  writeTiny("a");
  await until(() => expect(available.mock.calls.length).toBeGreaterThan(8));
  expect(reads()).toEqual([]);
  available.mockRestore();
  await untilAudit({ files: 1, problems: [] });
});

test("a file that kills the audit is listed as unchecked, and the rest go on", async () => {
  const [, fatal] = times(3, (index) => writeTiny(`${index}.parquet`));
  const { run } = JobProcess.prototype;
  vi.spyOn(JobProcess.prototype, "run").mockImplementation(function (name, input, limits) {
    const dies = input.units?.some(({ file }) => file.path === fatal);
    return dies
      ? Promise.reject(new Inconclusive("engine_error", "Its process ended early."))
      : run.call(this, name, input, limits);
  });
  startAuditor();
  await untilAudit({ files: 3, incomplete: 1, waiting: 0 });
  expect((await audits()).filter(({ verdict }) => verdict === "incomplete")).toMatchObject([{ path: fatal }]);
});

describe("coverage", () => {
  async function application() {
    const db = instrumentDuckDB(await (await DuckDBInstance.create()).connect(), { source: "lake", url });
    await db.run(`CREATE VIEW orders AS FROM '${table}/*.parquet'`);
    return async (...queries) => {
      await letFilesSettle();
      for (const query of queries) await db.runAndReadAll(query);
      await shutdown();
    };
  }
  async function states() {
    const rows = await store.selectFrom("prunewatch_views.spans").selectAll().orderBy("started_at").execute();
    return rows.map(({ coverage, unchecked_reason }) => unchecked_reason ?? coverage);
  }
  const untilStates = (expected) => until(async () => expect(await states()).toEqual(expected));

  test("goes by the snapshot that a query ran on, and the columns that it used", async () => {
    writeNumbers(join(table, "a.parquet"));
    const query = await application();
    await query("SELECT max(v) FROM orders");
    writeNumbers(join(table, "b.parquet"), raiseMinimum);
    await query(
      "SELECT max(v) FROM orders",
      "SELECT id FROM orders WHERE v < 0",
      "SELECT sum(k) FROM orders",
      "FROM orders",
    );
    await query(`SELECT max(v) FROM '${table}/a.parquet'`);
    expect(await states()).toEqual(times(6, () => "audit_pending"));
    startAuditor();
    await untilStates(["metadata_sound", "exposed", "exposed", "metadata_sound", "exposed", "metadata_sound"]);

    await reconcile();
    expect(await states()).toEqual(["rerun", "exposed", "rerun", "rerun", "rerun", "rerun"]);
    writeNumbers(join(table, "b.parquet"));
    await query("SELECT max(v) FROM orders");
    await untilStates(["rerun", "exposed", "rerun", "rerun", "rerun", "rerun", "metadata_sound"]);
    expect((await readStatus(store)).coverage).toEqual({ rerun: 5, metadata_sound: 1, exposed: 1, unchecked: 0 });
    expect(await store.selectFrom("prunewatch_private.snapshot_paths").selectAll().execute()).toEqual([]);
  });

  test("reaches files under a root, and says why the rest is unchecked", async () => {
    writeNumbers(join(table, "a.parquet"));
    const loose = writeNumbers(join(exports, "a.parquet"), raiseMinimum);
    const outside = writeNumbers(join(scratch(), "a.parquet"));
    const damaged = writeTable(join(exports, "damaged.parquet"), { a: ["INT32", [1]], b: ["INT32", [2]] }, 1);
    writeFileSync(damaged, readFileSync(damaged).fill(0xff, 4, 12));
    const query = await application();
    await query("SELECT max(v) FROM orders", ...[loose, outside].map((path) => `SELECT sum(v) FROM '${path}'`));
    await query(`SELECT count(*) FROM '${damaged}' WHERE a > 5`, `SELECT sum(b) FROM '${damaged}'`);
    const stock = { "db.query.text": "FROM orders" };
    const at = Date.now() + 1;
    await sendSpans(url, [
      jsonSpan(stock, { at }),
      jsonSpan({ ...stock, "prunewatch.source": "other" }, { at: at + 1 }),
    ]);
    writeNumbers(join(table, "a.parquet"));
    startAuditor();
    const expected = [
      "snapshot_gone",
      "exposed",
      "outside_source",
      "audit_incomplete",
      "metadata_sound",
      "no_snapshot",
      "no_source",
    ];
    await untilStates(expected);
    expect((await audits()).map(({ path }) => path)).not.toContain(outside);

    // A match on other data speaks for the table now, and not for the query.
    await reconcile();
    expect((await readStatus(store)).verdicts.match).toBeGreaterThanOrEqual(3);
    expect(await states()).toMatchObject({ 0: "snapshot_gone", 5: "no_snapshot" });
  });
});
