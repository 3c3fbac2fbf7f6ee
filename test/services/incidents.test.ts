import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { instrumentDuckDB, shutdown } from "../../src/client/index.js";
import { Auditor } from "../../src/reconciler/audit/auditor.js";
import { Rechecker } from "../../src/reconciler/incidents/rechecker.js";
import { readClaims } from "../../src/store/incidents/files.js";
import { letFilesSettle } from "../client/application.js";
import { cli } from "../support/cli.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { raiseMinimum, times, writeNumbers, writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { byName, quiet, startCollector, startWhole } from "../support/service.js";
import { sourceOf } from "../support/sources.js";
import { newStoreLocation } from "../support/stores.js";

const scratch = scratchFolders();
const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });
const stock = (text) => jsonSpan({ "db.system.name": "duckdb", "db.query.text": text });
const HIT = "SELECT s FROM orders WHERE v = 1000";

async function start({ budget = {}, rate = 1, begin = startCollector, tokens = [] } = {}) {
  const lake = scratch();
  const [orders, other, exports] = ["orders", "other", "exports"].map((name) => join(lake, name));
  for (const folder of [orders, other, exports]) mkdirSync(folder);
  const source = sourceOf({ tables: { orders, other }, roots: [exports], budget });
  const service = await begin(scratch(), { sources: [source], rate, tokens });
  onTestFinished(service.stop);
  const { url, store } = service;
  const get = async (path) => (await fetch(`${url}/api/incidents${path}`)).json();
  const work = (Worker, ...rest) => {
    const worker = new Worker(store, byName([source]), quiet, ...rest);
    onTestFinished(() => worker.stop());
    return worker;
  };
  return {
    ...service,
    ...{ orders, other, exports, get },
    bad: join(orders, "a.parquet"),
    audit: () => work(Auditor, 50),
    recheck: () => work(Rechecker),
    all: async () => (await get("?all")).incidents,
    run: async (...queries) => {
      await sendSpans(url, queries.map(stock));
      await service.reconcile();
    },
    /** Each try brings the next recheck forward. */
    untilIncident: (expected, id = 1) =>
      until(async () => {
        await sql`UPDATE prunewatch.incidents SET recheck_at = now()`.execute(store);
        expect(await get(`/${id}`)).toMatchObject(expected);
      }),
    mute: (body, id = 1) => fetch(`${url}/api/incidents/${id}/events`, { method: "POST", body: JSON.stringify(body) }),
  };
}

async function application(url, view) {
  await letFilesSettle();
  const db = instrumentDuckDB(await (await DuckDBInstance.create()).connect(), {
    source: "lake",
    url,
    serviceName: "shop",
    sampleRate: 1,
  });
  await db.run(`CREATE VIEW orders AS FROM '${view}/*.parquet'`);
  return db;
}

const because = (text) => ({ state: "open", open_because: expect.stringContaining(text) });

test("a false claim warns, its mismatches page as one incident, and its setting stops the harm", async () => {
  const { url, store, orders, bad, audit, recheck, reconcile, all, get, untilIncident } = await start();
  writeNumbers(bad, raiseMinimum);
  audit();
  await untilIncident({ severity: "warning", mismatches: 0, reproduce: `prunewatch audit ${bad}` });

  const db = await application(url, orders);
  for (const offset of times(30, (index) => index)) await db.run(`${HIT} AND id > ${offset}`);
  await db.run("SELECT s FROM orders WHERE v = 2000");
  await db.run("SELECT max(id) FROM orders");
  await shutdown();
  await reconcile();
  await untilIncident({
    ...{ source: "lake", table: "orders", cause: "metadata", severity: "page", mismatches: 30, files: 1 },
    findings: [{ file: bad, row_group: 1, column: "v", kind: "min" }],
    queries: [
      { query: "select s from orders where v = ? and id > ?", mismatches: 30, exposed: 30 },
      { query: "select s from orders where v = ?", mismatches: 0, exposed: 1 },
    ],
    services: ["shop"],
    events: [{ kind: "opened" }, { kind: "escalated" }],
    reproduce: "prunewatch check --incident 1",
  });
  expect(await all()).toHaveLength(1);
  const incident = await get("/1");
  expect(incident.trace_ids).toHaveLength(10);
  expect(incident.findings[0]).not.toHaveProperty("actual");

  recheck();
  await until(async () => expect((await readClaims(store, 1))[0].ranges).toHaveLength(4));
  expect((await readClaims(store, 1))[0].ranges[1]).toMatchObject({
    claimed: { min: "1010" },
    actual: { min: "1000" },
  });

  expect((await db.runAndReadAll(HIT)).getRows()).toEqual([]);
  await db.run(incident.mitigation.setting);
  expect((await db.runAndReadAll(HIT)).getRows()).toEqual([["name-100"]]);
  await shutdown();
});

test("a mismatch belongs to the table that holds the file, through a join or a link", async () => {
  const { bad, orders, other, exports, audit, run, all, untilIncident } = await start();
  writeNumbers(bad, raiseMinimum);
  writeNumbers(join(other, "a.parquet"));
  symlinkSync(orders, join(exports, "link"));
  await run(
    "SELECT other.s FROM other JOIN orders USING (id) WHERE orders.v = 1000",
    `FROM read_parquet('${exports}/link/a.parquet') WHERE v = 1000`,
  );
  audit();
  await untilIncident(because("still there"));
  expect(await all()).toMatchObject([{ table: "orders", mismatches: 2 }]);
});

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
  await sql`UPDATE prunewatch.spans SET checksum = ${`v1:${"0".repeat(32)}`}`.execute(store);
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

test("muting lasts until the fault is worse than the person knew", async () => {
  const { store, bad, orders, audit, run, mute, untilIncident } = await start();
  writeNumbers(bad, raiseMinimum);
  audit();
  await untilIncident({ state: "open" });
  await mute({ kind: "silenced", for: "1h", note: "tonight" });
  await untilIncident({ state: "silenced" });
  await run(HIT);
  await untilIncident({ state: "open", severity: "page" });

  await mute({ kind: "acknowledged", note: "on it" });
  await run(HIT);
  await untilIncident({ state: "acknowledged", mismatches: 2 });
  writeNumbers(join(orders, "b.parquet"), raiseMinimum);
  await untilIncident({ state: "open", files: 2 });

  await mute({ kind: "silenced", for: "1h", note: "the writer is being fixed" });
  writeNumbers(join(orders, "c.parquet"), raiseMinimum);
  await untilIncident({ state: "silenced", files: 3 });
  await sql`UPDATE prunewatch.incidents SET silenced_until = now()`.execute(store);
  await untilIncident({ state: "open" });

  await mute({ kind: "acknowledged", note: "on it" });
  await sql`UPDATE prunewatch.incidents SET last_seen_at = now() - interval '25 hours'`.execute(store);
  await run(HIT);
  await untilIncident({ state: "open" });
});

test("the commands list, show, reproduce and mute, by role and without literals", async () => {
  const tokens = ["send", "read", "operate"].map((role) => ({ name: `${role}er`, role, token: role.padEnd(16, "-") }));
  const { url, bad } = await start({ begin: startWhole, tokens });
  const as = (role, ...args) => cli([...args, "--url", url], { env: { PRUNEWATCH_TOKEN: role.padEnd(16, "-") } });
  expect(await as("read", "incidents")).toMatchObject({ code: 0, stdout: expect.stringContaining("No incidents") });
  writeNumbers(bad, raiseMinimum);
  await sendSpans(url, [stock(`${HIT} AND s = 'name-100'`)], { Authorization: `Bearer ${tokens[0].token}` });
  await until(async () =>
    expect((await as("read", "incidents")).stdout).toMatch(/1 +page +open +lake +orders +metadata/),
  );

  const reports = [
    await as("read", "incidents", "1"),
    await as("read", "incidents", "show", "1", "--json"),
    await as("operate", "check", "--incident", "1"),
    await as("operate", "check", "--incident", "1", "--json"),
  ];
  for (const { code, stdout } of reports) {
    expect(code).toBe(1);
    expect(stdout).toContain("select s from orders where v = ? and s = ?");
    expect(stdout).toContain("a value lies below min_value");
    expect(stdout).not.toMatch(/name-100|\b10[01]0\b/);
  }
  const refusals = {
    "operate role": await as("read", "incidents", "ack", "1", "--note", "mine"),
    "with the operate role": await as("read", "check", "--incident", "1"),
    "note must not be empty": await as("operate", "incidents", "ack", "1", "--note", " "),
    "for must be a number with a unit": await as("operate", "incidents", "silence", "1", "--note", "n", "--for", "4"),
    "There is no incident 9": await as("read", "incidents", "9"),
  };
  for (const [message, result] of Object.entries(refusals)) {
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  await as("operate", "incidents", "ack", "1", "--note", "rewriting\u001b[2J", "--by", "somebody else");
  expect((await as("read", "incidents", "1")).stdout).toContain("acknowledged by operateer: rewriting\\u{1b}[2J");

  writeNumbers(bad);
  expect((await as("operate", "check", "--incident", "1")).code).toBe(0);
  await until(async () => expect((await as("read", "incidents")).code).toBe(0));
  expect((await as("operate", "incidents", "unmute", "1", "--note", "n")).stderr).toContain("is resolved");
});

test("a span that names no layout version gets its table's label of that time, across restarts", async () => {
  const location = await newStoreLocation(scratch());
  const begin = (layoutVersion) =>
    startCollector("", { sources: [sourceOf({ tables: { Orders: { path: scratch(), layoutVersion } } })], location });
  const send = ({ url }, at = Date.now(), more = {}) =>
    sendSpans(url, [jsonSpan({ "db.query.text": 'SELECT 1 FROM main."orders" o', ...more }, { at })]);
  let service = await begin("v1");
  const beforeLabel = Date.now();
  await send(service, beforeLabel - 86_400_000);
  const given = await cli(["label", "v2", "--source", "lake", "--table", "orders", "--url", service.url]);
  expect(given.stdout).toMatch(/lake +Orders +v2/);
  await send(service, beforeLabel);
  await service.stop();
  service = await begin("v1");
  await send(service);
  await service.stop();
  service = await begin("v3");
  onTestFinished(service.stop);
  await send(service);
  await send(service, Date.now() + 1, { "prunewatch.layout.version": "mine" });
  const spans = await service.store.selectFrom("prunewatch.spans").selectAll().orderBy("started_at").execute();
  expect(spans.map((span) => `${span.table_name} ${span.layout_version}`)).toEqual(
    ["v1", "v1", "v2", "v3", "mine"].map((version) => `Orders ${version}`),
  );
});
