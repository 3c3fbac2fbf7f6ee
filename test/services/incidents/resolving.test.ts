import { chmodSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { shutdown } from "../../../src/client/index.js";
import { pauseReruns, resumeReruns } from "../../../src/store/pauses.js";
import { raiseMinimum, writeNumbers, writeTable } from "../../support/parquet.js";

import { application, because, HIT, start, until } from "./support.js";

describe("an incident over false metadata", () => {
  test("outlasts matches, a new version of the same lie, a lost disk and an unreadable rewrite", async () => {
    const { bad, orders, audit, run, all, untilIncident } = await start();
    writeNumbers(bad, raiseMinimum);
    await run(HIT, "FROM orders WHERE v = 20");
    audit();
    await untilIncident(because("still there"));
    renameSync(orders, `${orders}-away`);
    await untilIncident(because("No data files"));
    renameSync(`${orders}-away`, orders);
    await untilIncident(because("still there"));
    chmodSync(bad, 0o600);
    renameSync(bad, join(orders, "b.parquet"));
    await untilIncident({ ...because("still there"), files: 2 });
    writeFileSync(join(orders, "b.parquet"), "half a file");
    await untilIncident(because("waiting for 1 file"));
    writeFileSync(join(orders, "b.parquet"), "PARE0000\0\0\0\0PARE");
    await untilIncident(because("cannot check 1 newer file"));
    writeNumbers(join(orders, "b.parquet"));
    await untilIncident({
      state: "resolved",
      resolution: expect.stringContaining("1 file rewritten and 1 file removed"),
    });
    expect(await all()).toHaveLength(1);

    writeNumbers(bad, raiseMinimum);
    await untilIncident({ state: "open", severity: "warning" }, 2);
  });

  test("resolves while the table is appended to without pause", async () => {
    const { bad, orders, audit, untilIncident } = await start();
    writeNumbers(bad, raiseMinimum);
    audit();
    await untilIncident({ state: "open" });
    let appended = 0;
    const appender = setInterval(() => writeTable(join(orders, `${appended++}.parquet`), { v: ["INT32", [1]] }, 1), 20);
    onTestFinished(() => clearInterval(appender));
    writeNumbers(bad);
    await untilIncident({ state: "resolved" });
  });

  test("in a file that only a stock span named is held until that file is sound", async () => {
    const { exports, audit, run, untilIncident } = await start();
    const path = writeNumbers(join(exports, "it's", "day=1", "2027", "a.parquet"), raiseMinimum);
    await run(`FROM read_parquet('${path.replace("'", "''")}') WHERE v = 1000`);
    audit();
    await untilIncident({ ...because("still there"), table: join(exports, "it's") });
    renameSync(path, `${path}-b`);
    await untilIncident({ ...because("still there"), files: 2 });
    writeNumbers(`${path}-b`);
    await untilIncident({ state: "resolved" });
  });

  test("is resolved by its own queries where the audit is off", async () => {
    const { bad, store, recheck, run, untilIncident } = await start({ budget: { auditShare: 0 } });
    writeNumbers(bad, raiseMinimum);
    await run(HIT);
    recheck();
    await untilIncident(because("still there"));
    writeNumbers(bad, raiseMinimum);
    await untilIncident(because("still does"));
    await pauseReruns(store, "lake");
    await untilIncident(because("paused"));
    await resumeReruns(store);
    await sql`DELETE FROM prunewatch_private.replays`.execute(store);
    writeNumbers(bad);
    await untilIncident(because("erased"));
    await run(HIT);
    await untilIncident({ state: "resolved", resolution: expect.stringContaining("now matches") });
  });
});

test("a reader's fault is resolved by every query that failed, and not by a sound audit", async () => {
  const { bad, store, audit, recheck, run, untilIncident } = await start();
  const write = (values) =>
    writeTable(bad, { x: ["DOUBLE", values] }, 3, (statistics, _, group) => {
      const numbers = values.slice(3 * group, 3 * group + 3).filter((value) => !Number.isNaN(value));
      Object.assign(statistics, {
        min_value: Math.min(...numbers),
        max_value: Math.max(...numbers),
        nan_count: undefined,
      });
    });
  write([1, Number.NaN, 2, 17, 18, 19]);
  await run("SELECT count(*) FROM orders WHERE x > 10");
  await run("SELECT count(*) FROM orders WHERE x > 5");
  audit();
  recheck();
  await untilIncident({ ...because("still does"), cause: "reader", mismatches: 2 });
  write([1, Number.NaN, 7, 17, 18, 19]);
  const cleared = () => store.selectFrom("prunewatch_private.failed_queries").select("cleared_at").execute();
  await until(async () => {
    await untilIncident(because("still does"));
    expect((await cleared()).filter(({ cleared_at }) => cleared_at)).toHaveLength(1);
  });
  rmSync(bad);
  await untilIncident(because("inconclusive (data_changed)"));
  write([1, 3, 7, 17, 18, 19]);
  await untilIncident({ state: "resolved" });
});

test("a stale answer is resolved only by the application's own next run, which is sampled for it", async () => {
  const { url, store, orders, bad, recheck, reconcile, untilIncident } = await start({ rate: 0 });
  writeNumbers(bad);
  const db = await application(url, orders);
  const query = async (text) => {
    await db.runAndReadAll(text);
    await shutdown();
  };
  await query(HIT);
  await sql`UPDATE prunewatch.sampled_spans SET checksum = ${`v1:${"0".repeat(32)}`}`.execute(store);
  await reconcile();
  recheck();
  await untilIncident({ ...because("run the queries that failed again"), cause: "unreproduced" });
  await query("SELECT s FROM orders WHERE v = 20");
  await query(HIT);
  await reconcile();
  await untilIncident({ state: "resolved" });
  const samples = await store.selectFrom("prunewatch.samples").select("chosen_by").orderBy("id").execute();
  expect(samples).toEqual([{ chosen_by: "first" }, { chosen_by: "incident" }]);
});
