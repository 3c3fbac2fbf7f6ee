import { writeFileSync } from "node:fs";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { JobProcess } from "../../../src/reconciler/process/job-process.js";
import { writeSummary } from "../../support/forgery.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { raiseMinimum, writeNumbers } from "../../support/parquet.js";
import { untilQueueIsEmpty } from "../../support/service.js";
import { details, results, rows, startLake, until } from "./support.js";

const { newTable, store, url } = await startLake(14);

const hiddenRow = ({ name }) => `SELECT id FROM ${name} WHERE v = 1000`;

/** Runs `change` whenever the service has just read files of the table for their checksums. */
function afterEachRead(table, change) {
  const run = JobProcess.prototype.run;
  const spy = vi.spyOn(JobProcess.prototype, "run").mockImplementation(async function (name, input, limits) {
    const result = await run.call(this, name, input, limits);
    if (input.task === "read" && input.input[2][0].file.path.startsWith(table.folder)) await change();
    return result;
  });
  onTestFinished(() => spy.mockRestore());
}

test("stale statistics fail, and the report gains the queries exposed and the verified fix", async () => {
  const table = newTable();
  writeNumbers(table.path("a.parquet"));
  await table.record(hiddenRow(table));
  await table.begin({ expectUnchanged: true }, "stale");
  await table.record(`SELECT count(*) AS before_the_fault FROM ${table.name}`);
  await table.untilWatched();
  writeNumbers(table.path("a.parquet"), raiseMinimum);
  await table.record(hiddenRow(table));
  await untilQueueIsEmpty(store);

  const failed = await table.end("stale");
  expect([failed.state, ...["content", "audit", "replay"].map((name) => results(failed, name))]).toEqual([
    "failed",
    ["passed"],
    ["failed"],
    ["failed", "passed"],
  ]);
  expect(failed.findings).toMatchObject([{ file: "a.parquet", row_group: 1, column: "v", kind: "min" }]);
  expect(failed.queries[0]).toMatchObject({
    verdict: "mismatch",
    cause: "metadata",
    before: { rows: 1 },
    after: { rows: 0 },
  });
  expect(failed.bytes_read.queries_before).toBeGreaterThan(0);
  expect(failed.fault).toMatchObject({ fix: null, exposure: { runs: 1, shapes: [{ runs: 1, mismatches: 1 }] } });
  expect(JSON.stringify(failed)).not.toMatch(/\b10[01]0\b(?!Z)/);

  await table.record(hiddenRow(table));
  expect((await table.report("stale")).fault.exposure.runs).toBe(2);
  await table.begin({}, "no-fix");
  await table.write("b.parquet", `FROM ${table.read("a.parquet")} LIMIT 1`);
  expect((await table.end("no-fix")).state).toBe("failed");
  expect((await table.report("stale")).fault.fix).toBeNull();

  await table.begin({ expectUnchanged: true, layoutVersion: "mended" }, "fix");
  writeNumbers(table.path("a.parquet"));
  expect((await table.end("fix")).state).toBe("passed");
  await untilQueueIsEmpty(store);
  await sql`TRUNCATE prunewatch.spans, prunewatch.samples CASCADE`.execute(store);
  const { state, fault } = await table.report("stale");
  expect([state, fault.exposure.runs, fault.fix.by_backfill]).toEqual(["failed", 2, "fix"]);
  expect(fault.fix.queries.map(({ verdict }) => verdict)).toEqual(["match"]);
  const labels = await store.selectFrom("prunewatch.layout_labels").selectAll().execute();
  expect(labels).toMatchObject([{ table_name: table.name, layout_version: "mended", given_by: "backfill" }]);
});

test("a false claim fails though no query meets it, and a fix that nobody declared is verified too", async () => {
  const table = newTable();
  await table.begin();
  writeNumbers(table.path("a.parquet"), raiseMinimum);
  const report = await table.end();
  expect([report.state, results(report, "audit"), results(report, "replay")]).toEqual(["failed", ["failed"], []]);
  writeNumbers(table.path("a.parquet"));
  await until(async () => expect((await table.report()).fault.fix).toMatchObject({ by_backfill: null }));
  expect(await table.undeclared()).toMatchObject([{ files_rewritten: 1 }]);
});

test("a mismatch fails though the audit of the changed files is clean", async () => {
  const table = newTable();
  writeNumbers(table.path("a.parquet"), raiseMinimum);
  await sendSpans(url, [
    jsonSpan({ "db.query.text": `SELECT one.id FROM range(1), ${table.name} AS one WHERE v = 1000` }),
  ]);
  await table.begin();
  const report = await table.end();
  expect([report.state, results(report, "audit"), results(report, "replay")]).toEqual([
    "failed",
    ["passed"],
    ["failed"],
  ]);
  expect(report.fault.exposure.from < report.begun.at).toBe(true);
});

test("rows that were lost count as fixed when they are back, and not when a later backfill passes", async () => {
  const table = await newTable().fillFlat();
  await table.begin({ expectUnchanged: true });
  table.remove("b.parquet");
  expect((await table.end()).state).toBe("failed");
  await table.begin({}, "idle");
  expect((await table.end("idle")).state).toBe("passed");
  expect((await table.report()).fault.fix).toBeNull();
  await table.begin({}, "restore");
  await table.write("restored.parquet", rows(100));
  await table.end("restore");
  expect((await table.report()).fault.fix.by_backfill).toBe("restore");
});

test("a summary that was not written again fails", async () => {
  const table = await newTable().fillFlat();
  writeSummary(table.folder, ["a.parquet", "b.parquet", "c.parquet"]);
  await table.begin({ where: "id < 100" });
  await table.compact(["a.parquet"], "a.parquet", "SELECT * REPLACE (amount + 5000 AS amount) FROM t");
  const { state, findings } = await table.end();
  expect([state, findings[0].file]).toEqual(["failed", "_metadata"]);
});

test("a file that cannot be read leaves it incomplete", async () => {
  const table = await newTable().fillFlat();
  await table.begin();
  writeFileSync(table.path("d.parquet"), "PAR1 cut short");
  const report = await table.end();
  expect([report.state, report.unchecked[0].file, report.fault]).toEqual(["incomplete", "d.parquet", null]);
});

test("a query that can never have a verdict fails nothing, but one that the backfill broke leaves it incomplete", async () => {
  const table = await newTable().fillFlat();
  await table.record(`SELECT random() FROM ${table.name}`);
  await table.record(`SELECT max(name) FROM ${table.name}`);
  await table.begin({}, "sound");
  expect(await table.end("sound")).toMatchObject({
    state: "passed",
    queries: [{ verdict: "match" }, { reason: "nondeterministic" }],
  });
  await table.begin();
  await table.compact(["a.parquet", "b.parquet", "c.parquet"], "all.parquet", "SELECT * EXCLUDE (name) FROM t");
  const report = await table.end();
  expect([report.state, results(report, "replay")]).toEqual(["incomplete", ["incomplete"]]);
});

test("a file that changes during the checks is checked again", async () => {
  const table = await newTable().fillFlat();
  await table.begin({ expectUnchanged: true });
  let changes = 1;
  afterEachRead(table, () => changes-- > 0 && table.write("b.parquet", rows(100, 99)));
  await table.compact(["a.parquet"], "a.parquet");
  const report = await table.end();
  expect([report.state, details(report)]).toEqual(["failed", expect.stringMatching(/200 rows became 199/)]);
});

test("files that never hold still leave it incomplete, and appends during the checks do not", async () => {
  const [restless, growing] = [await newTable().fillFlat(), await newTable().fillFlat()];
  let next = 1000;
  for (const [table, change, state] of [
    [restless, () => restless.write("b.parquet", rows(100)), "incomplete"],
    [growing, () => growing.write(`${++next}.parquet`, rows(next, 1)), "passed"],
  ]) {
    await table.begin({ expectUnchanged: true });
    vi.restoreAllMocks();
    afterEachRead(table, change);
    await table.compact(["a.parquet"], "a.parquet");
    expect((await table.end()).state).toBe(state);
  }
});

test("an append that was begun after the end is left out, though it is not yet whole", async () => {
  const table = await newTable().fillFlat();
  await table.begin({ expectUnchanged: true });
  let turns = 1;
  afterEachRead(table, async () => {
    if (turns-- === 0) vi.restoreAllMocks();
    else await table.write("b.parquet", rows(100)).then(() => writeFileSync(table.path("late.parquet"), "PAR1"));
  });
  await table.compact(["a.parquet"], "a.parquet");
  const report = await table.end();
  expect([report.state, details(report)]).toEqual(["passed", expect.stringMatching(/left out 1 append/)]);
});

test("a long check of one table does not hold up the backfill of another", async () => {
  const [slow, quick] = [await newTable().fillFlat(), await newTable().fillFlat()];
  let other: Promise<{ state: string }> | undefined;
  afterEachRead(slow, () => {
    other ??= quick.begin().then(() => quick.end());
    return other;
  });
  await slow.begin();
  expect((await other)?.state).toBe("passed");
});
