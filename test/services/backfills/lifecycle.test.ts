import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { cli, serve } from "../../support/cli.js";
import { startWhole } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";
import { newStoreLocation } from "../../support/stores.js";
import { changes, details, rows, startLake, tableAt, until } from "./support.js";

const { newTable, store, url, scratch } = await startLake(10);
const backfill = (...args) => cli(["backfill", ...args, "--url", url]);
const DOUBLED = "SELECT * REPLACE (2 * amount AS amount) FROM t";

describe("undeclared changes", () => {
  test("rewrites and removals show, and appends and declared changes do not", async () => {
    const table = await newTable().fillDays();
    await table.untilWatched();
    await table.write("day=4/a.parquet", rows(4000));
    const bytes = readFileSync(table.path("day=4/a.parquet"));
    writeFileSync(table.path("day=4/slow.parquet"), bytes.subarray(0, 100));
    await table.untilWatched();
    appendFileSync(table.path("day=4/slow.parquet"), bytes.subarray(100));
    await table.begin();
    await table.compact(["day=1/a.parquet", "day=1/b.parquet"], "day=1/all.parquet");
    await table.end();
    await table.untilWatched();
    expect(await table.undeclared()).toEqual([]);

    await table.compact(["day=1/all.parquet"], "day=1/all.parquet");
    await table.untilWatched();
    table.remove("day=4/slow.parquet");
    await table.untilWatched();
    expect(await table.undeclared()).toMatchObject([
      { files_rewritten: 1, files_removed: 0 },
      { files_rewritten: 0, files_removed: 1 },
    ]);
    expect((await backfill("list")).stdout).toMatch(
      new RegExp(`Undeclared changes\\n.*\\n +lake\\.${table.name} +0 +1`),
    );
  });

  test("a backfill does not cover what was changed just before it began", async () => {
    const table = await newTable().fillFlat();
    await table.untilWatched();
    table.remove("a.parquet");
    await table.begin();
    expect(await table.undeclared()).toMatchObject([{ files_removed: 1 }]);
  });
});

describe("overlap", () => {
  test("backfills that may touch the same rows are refused", async () => {
    const table = await newTable().fillDays();
    await table.begin({ where: "day <= 2" });
    for (const options of [{}, { where: "day >= 2" }, { where: "tenant = 1" }]) {
      await expect(table.begin(options, "second")).rejects.toThrow(`Backfill ${table.name} is still open`);
    }
  });

  test("backfills of other partitions run side by side, and each answers for its own", async () => {
    const table = await newTable().fillDays();
    await table.untilWatched();
    await table.begin({ where: "day = 1" }, "one");
    await table.compact(["day=1/a.parquet"], "day=1/new.parquet", DOUBLED);
    await table.begin({ where: "day = 2 AND tenant = 7" }, "two");
    await table.compact(["day=2/a.parquet"], "day=2/new.parquet", DOUBLED);
    await table.compact(["day=1/b.parquet"], "day=1/b.parquet", DOUBLED);
    const [one, two] = [await table.end("one"), await table.end("two")];
    expect([one.state, two.state]).toEqual(["passed", "failed"]);
    expect(details(one)).toMatch(/partitions of backfill two/);
    expect(Object.keys(changes(two))).toEqual(["day=2/a.parquet", "day=2/new.parquet"]);
    await table.untilWatched();
    expect(await table.undeclared()).toEqual([]);
  });

  test("a repeated begin or end gives the same backfill, and a name is not used twice", async () => {
    const table = await newTable().fillFlat();
    const [first, second] = await Promise.all([table.begin(), table.begin()]);
    expect(second.begun).toEqual(first.begun);
    await expect(table.begin({ where: "id = 1" })).rejects.toThrow(/already is a backfill/);
    const [one, other] = await Promise.all([table.end(), table.end()]);
    expect(other.ledger.entries).toEqual(one.ledger.entries);
    await expect(table.begin()).rejects.toThrow(/already is a backfill/);
  });
});

describe("abandonment", () => {
  test("it frees the table, leaves the changes undeclared, and needs an exception", async () => {
    const table = await newTable().fillFlat();
    await table.untilWatched();
    await table.begin();
    table.remove("a.parquet");
    expect((await backfill("abandon", table.name, "--by", "bo", "--reason", "the job died")).code).toBe(0);
    await until(async () => expect(await table.undeclared()).toMatchObject([{ files_removed: 1 }]));
    expect(await backfill("end", table.name)).toMatchObject({ code: 3, stdout: expect.stringMatching(/the job died/) });
    expect((await backfill("sign-off", table.name, "--by", "cy")).stderr).toMatch(
      /is abandoned, so it needs an exception/,
    );
    expect((await table.begin({}, "next")).state).toBe("open");
  });

  test("a backfill that stays open too long is abandoned", async () => {
    const table = await newTable().fillFlat();
    await table.begin();
    await sql`UPDATE prunewatch.backfill_jobs SET since = now() - interval '8 days' WHERE id = ${table.name}`.execute(
      store,
    );
    await until(async () => expect((await table.report()).abandoned).toMatchObject({ by: { name: "prunewatch" } }));
  });
});

test("a baseline that was altered in the store cannot make it pass", async () => {
  const table = await newTable().fillFlat();
  await table.begin({ expectUnchanged: true });
  await sql`
    UPDATE prunewatch_private.backfill_work SET baseline = replace(baseline, '"expect_unchanged":true', '"expect_unchanged":false')
    WHERE id = ${table.name}`.execute(store);
  table.remove("a.parquet");
  expect(await table.end()).toMatchObject({
    state: "incomplete",
    unchecked: [{ problem: expect.stringMatching(/altered/) }],
  });
});

test("a request that has failed again and again ends incomplete", async () => {
  const table = await newTable().fillFlat();
  await table.begin();
  await sql`UPDATE prunewatch.backfill_jobs SET phase = 'ending', attempts = 5 WHERE id = ${table.name}`.execute(store);
  expect(await table.end()).toMatchObject({
    state: "incomplete",
    unchecked: [{ problem: expect.stringMatching(/5 times/) }],
  });
});

test("a table that is not one of the source's files is refused", async () => {
  const begin = (source, table) =>
    backfill("begin", "x", "--source", source, "--table", table, "--by", "ann", "--reason", "r");
  expect(await begin("lake", "nope")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no table named nope.*checked on a table's files/),
  });
  expect((await begin("sea", "t0")).stderr).toMatch(/no source named sea/);
  expect(await backfill("end", "x")).toMatchObject({ code: 2, stderr: expect.stringMatching(/no backfill named x/) });
});

test("it outlives a service that is killed between begin and end", async () => {
  const folder = scratch();
  const config = join(folder, "prunewatch.yaml");
  let service: Awaited<ReturnType<typeof serve>>;
  const table = await tableAt(join(folder, "orders"), "orders", () => service).fillDays();
  writeFileSync(
    config,
    "sources: { lake: { engine: duckdb, tables: { orders: ./orders } } }\nbackfills: { signing_key: ./key.pem }",
  );
  const location = await newStoreLocation(join(folder, "store"));
  service = await serve(location, "--config", config);
  const { seal } = await table.begin({ where: "day = 2" });
  await service.stop("SIGKILL");
  await table.compact(["day=3/a.parquet"], "day=3/a.parquet", DOUBLED);
  service = await serve(location, "--config", config);
  onTestFinished(() => service.stop());
  const report = await table.end();
  expect([report.state, report.seal.key]).toEqual(["failed", seal.key]);
});

test("two reconcilers on one store enter each step once", async () => {
  const folder = scratch();
  const options = {
    sources: [sourceOf({ tables: { orders: join(folder, "orders") } })],
    location: await newStoreLocation(folder),
  };
  const table = await tableAt(join(folder, "orders"), "orders", () => services[0]).fillFlat();
  const services = [await startWhole(folder, options), await startWhole(folder, options)];
  onTestFinished(() => Promise.all(services.map(({ stop }) => stop())));
  await table.begin({ expectUnchanged: true });
  await table.compact(["a.parquet", "b.parquet"], "all.parquet");
  const { state, ledger } = await table.end();
  expect([state, ledger.entries.map(({ kind }) => kind), ledger.head.seq]).toEqual(["passed", ["begun", "ended"], 2]);
});
