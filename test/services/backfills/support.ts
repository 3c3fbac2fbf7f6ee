import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { DuckDBConnection } from "@duckdb/node-api";
import { afterAll, expect, vi } from "vitest";
import { beginBackfill, endBackfill } from "../../../src/cli/commands/backfill/commands.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { scratchFolders } from "../../support/scratch.js";
import { startWhole } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";

export const duck = await DuckDBConnection.create();

export const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

/** Rows with ids from `from`. A tenth have no tenant. */
export const rows = (from, length = 100) =>
  `SELECT range AS id, nullif(range % 10, 9)::INT AS tenant, range * 3 AS amount, 'n' || range AS name FROM range(${from}, ${from + length})`;

/** The results of a report's checks of one name, but for what was not checked. */
export const results = ({ checks }, name) =>
  checks.filter((check) => check.name === name && check.result !== "not_checked").map(({ result }) => result);

export const details = ({ checks }) => checks.map(({ detail }) => detail).join("\n");

export const changes = ({ files }) => Object.fromEntries(files.map(({ path, change }) => [path, change]));

export async function expectFailure(table, detail) {
  const report = await table.end();
  expect([report.state, details(report)]).toEqual(["failed", expect.stringMatching(detail)]);
  return report;
}

export function tableAt(folder, name, service) {
  const path = (file) => join(folder, file);
  const table = {
    name,
    folder,
    path,
    /** A file's own rows, to select from. */
    read: (...files) =>
      `read_parquet([${files.map((file) => `'${path(file)}'`)}], hive_partitioning = false, union_by_name = true)`,
    async write(file, sql) {
      mkdirSync(dirname(path(file)), { recursive: true });
      await duck.run(`COPY (${sql}) TO '${path(".draft")}' (FORMAT parquet)`);
      renameSync(path(".draft"), path(file));
    },
    remove(...files) {
      for (const file of files) rmSync(path(file), { recursive: true });
    },
    /** Writes `file` from `inputs`, as `t`, and removes them. */
    async compact(inputs, file, select = "SELECT * FROM t ORDER BY id DESC") {
      await table.write(file, `WITH t AS (FROM ${table.read(...inputs)}) ${select}`);
      table.remove(...inputs.filter((input) => input !== file));
    },
    /** Days 1 to 3, each with files `a` and `b` of 100 rows. */
    async fillDays() {
      for (const day of [1, 2, 3]) {
        await table.write(`day=${day}/a.parquet`, rows(1000 * day));
        await table.write(`day=${day}/b.parquet`, rows(1000 * day + 100));
      }
      return table;
    },
    /** Files `a`, `b` and `c` of 100 rows, with no partitions. */
    async fillFlat() {
      for (const [index, file] of ["a", "b", "c"].entries()) await table.write(`${file}.parquet`, rows(100 * index));
      return table;
    },
    begin: (options = {}, id = name) =>
      beginBackfill(id, { url: service().url, source: "lake", table: name, by: "ann", reason: "a test", ...options }),
    end: (id = name) => endBackfill(id, { url: service().url }),
    report: async (id = name) => (await fetch(`${service().url}/api/backfills/${id}`)).json(),
    record: (sql) => sendSpans(service().url, [jsonSpan({ "db.query.text": sql, "db.collection.name": name })]),
    undeclared: () =>
      service()
        .store.selectFrom("prunewatch_views.undeclared_changes")
        .selectAll()
        .where("table_name", "=", name)
        .execute(),
    /** Waits until the service has read a file that came during the backfill. */
    untilRead: (file) =>
      until(async () => {
        const arrivals = service().store.selectFrom("prunewatch_private.backfill_arrivals").select("file");
        expect((await arrivals.where("id", "=", name).execute()).map((row) => row.file.path)).toContain(file);
      }),
    /** Waits until the service has dealt with the table as it is now. */
    async untilWatched() {
      const watches = service().store.updateTable("prunewatch.table_watches").where("table_name", "=", name);
      await until(async () => {
        const woken = await watches
          .where("holder", "is", null)
          .set({ snapshot: null, due_at: new Date() })
          .returningAll()
          .execute();
        expect(woken).toHaveLength(1);
      });
      await until(async () => {
        const [watch] = await watches.where("holder", "is", null).set({ due_at: new Date() }).returningAll().execute();
        expect(watch?.snapshot).toBeTruthy();
      });
    },
  };
  return table;
}

/** One service for a test file, with an empty table for each test. */
export async function startLake(tables, options = {}) {
  const scratch = scratchFolders();
  const folders = Array.from({ length: tables }, () => scratch());
  const source = sourceOf({
    tables: Object.fromEntries(folders.map((folder, index) => [`t${index}`, folder])),
    budget: { auditShare: 0 },
  });
  const service = await startWhole(scratch(), { sources: [source], ...options });
  afterAll(service.stop);
  let next = 0;
  const newTable = () => tableAt(folders[next], `t${next++}`, () => service);
  const begun = async (fill, declared?) => {
    const table = await newTable()[fill]();
    await table.begin(declared);
    return table;
  };
  return { ...service, scratch, newTable, begun };
}
