import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { advise } from "../../../src/engines/duckdb/advice/advise.js";
import { auditFiles } from "../../../src/metadata/audit-files.js";
import { auditPath } from "../../../src/metadata/audit-path.js";
import { tableFiles } from "../../../src/metadata/files/table-files.js";
import { Auditor } from "../../../src/reconciler/audit/auditor.js";
import { Reconciler } from "../../../src/reconciler/reconciler.js";
import { RerunProcess } from "../../../src/reconciler/rerun-process.js";
import { verify } from "../../../src/reconciler/verify.js";
import { readStatus } from "../../../src/store/status.js";
import { verifyBothWays } from "../../support/both-ways.js";
import { cli } from "../../support/cli.js";
import { add, commit, header, inlineVector } from "../../support/delta-log.js";
import { dumpOf } from "../../support/dump.js";
import { startFlakyProxy } from "../../support/flaky-proxy.js";
import { editAvro } from "../../support/iceberg.js";
import { faultsOf, python } from "../../support/lake.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { raiseMinimum, times, writeNumbers, writeTable } from "../../support/parquet.js";
import { scratchFolders } from "../../support/scratch.js";
import { s3Environment, startSeaweed } from "../../support/seaweedfs.js";
import { byName, quiet, startCollector } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";
import { expectZOrderToPass } from "./z-order.js";

const scratch = scratchFolders();
const MANY = 1050;
const server = await startSeaweed();
const proxy = await startFlakyProxy(server.port);
const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } = process.env;
const CREDENTIALS = new RegExp(`${AWS_ACCESS_KEY_ID}|${AWS_SECRET_ACCESS_KEY}`);
const throughProxy = { env: s3Environment(proxy.port) };

async function json(args, options?) {
  const { code, stdout, stderr } = await cli([...args, "--json"], options);
  expect(stdout + stderr).not.toMatch(CREDENTIALS);
  return { code, stderr, ...JSON.parse(stdout || "{}") };
}

beforeAll(async () => {
  const lake = scratch();
  for (const [name, lie] of [["day=1/a b+é.parquet"], ["day=2/b.parquet", raiseMinimum], ["_temporary/c.parquet"]]) {
    writeNumbers(join(lake, "bare", name), lie);
  }
  writeTable(join(lake, "large/a"), { x: ["DOUBLE", times(1_200_000, (row) => Math.sqrt(row))] }, 200_000);
  const adds = times(MANY, (v) => {
    writeTable(join(lake, `many/${v}`), { v: ["INT32", [v, -1]] }, 2);
    // The last in the order of keys, and so on the second page of a listing.
    return add(
      String(v),
      { maxValues: { v: v === 999 ? 0 : v } },
      v === 0 ? { deletionVector: inlineVector([1]) } : {},
    );
  });
  commit(join(lake, "many"), 0, [...header({ v: "integer" }, { features: ["deletionVectors"] }), ...adds]);
  commit(join(lake, "many"), 1, [{ remove: { path: "5" } }]);
  await server.upload(lake, "data");
}, 240_000);
beforeEach(() => Object.assign(proxy, { requests: [], fateOf: () => "pass" }));
afterAll(async () => {
  proxy.stop();
  await server.stop();
});

test.each([
  ["s3://lake/data/bare/", 2, ["day=2/b.parquet"]],
  ["s3://lake/data/bare/**/a*", 1, []],
  ["s3://lake/data/bare/day=?/*.parquet", 2, ["day=2/b.parquet"]],
  ["s3a://lake/data/bare/day=2/b.parquet", 1, ["b.parquet"]],
])("%s is audited as on a disk", async (path, files, flawed) => {
  const report = await auditPath(path);
  expect([report.files, report.findings.map(({ file }) => file), report.unchecked]).toEqual([files, flawed, []]);
});

test("a Delta table of over a thousand objects is listed to its end, and never as a bare folder", async () => {
  const report = await json(["audit", "s3://lake/data/many"]);
  expect(report).toMatchObject({ code: 1, files: MANY - 1, findings: [{ file: "999" }], unchecked: [] });
  expect(await tableFiles("s3://lake/data/many/?")).toHaveLength(9);
  await expect(tableFiles("s3://lake/data")).rejects.toThrow(/takes in the Delta table/);
  const check = await json(["check", "--table", "t=s3://lake/data/many", "FROM t WHERE v = -1", "--time", "50s"]);
  expect(check).toMatchObject({ verdict: "match", snapshot: "t=delta:1", reference: { rows: MANY - 2 } });
}, 120_000);

test("an Iceberg table that PyIceberg wrote is audited and checked", async () => {
  const warehouse = scratch();
  const code = `
from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("test", uri="sqlite://", warehouse=f"file://{warehouse}")
catalog.create_namespace("test")
rows = pa.table({"id": range(10)})
catalog.create_table("test.t", rows.schema).append(rows)`;
  await python("iceberg", code, { warehouse });
  const root = join(warehouse, "test/t");
  expect(await auditPath(await server.upload(root, "iceberg"))).toMatchObject({
    verdict: "sound",
    format: "iceberg",
    files: 1,
  });
  await editAvro(root, '"data_file" in row', 'put(row["data_file"]["upper_bounds"], 1, struct.pack("<q", 8))');
  expect(faultsOf((await auditPath(await server.upload(root, "iceberg"))).findings)).toEqual(["id max upper_bounds"]);
  expect(await json(["check", "--table", "t=s3://lake/iceberg", "FROM t"])).toMatchObject({
    verdict: "match",
    reference: { rows: 10 },
  });
});

test("a rerun finds a mismatch and its cause, in a table or under a root, and reads nothing else", async () => {
  const reruns = new RerunProcess();
  onTestFinished(() => reruns.close());
  const source = sourceOf({ tables: { t: "s3://lake/data/bare" }, roots: ["s3://lake/data/large"] });
  const verify = (text) => reruns.verify({ source, replay: { sql: text } });
  const mismatch = { verdict: "mismatch", cause: "metadata", findings: [{ file: "day=2/b.parquet" }] };
  expect(await verify("FROM t WHERE v = 1000 AND day = 2")).toMatchObject(mismatch);
  expect(await verify("FROM 's3://lake/data/bare/day=*/*.parquet' WHERE v = 1000")).toMatchObject(mismatch);
  expect(await verify("SELECT max(x) FROM read_parquet('s3://lake/data/large/a')")).toMatchObject({ verdict: "match" });
  for (const path of ["many/1", "large/../many/1", "large/a?s3_secret_access_key=x"]) {
    expect(await verify(`FROM read_parquet('s3://lake/data/${path}')`)).toMatchObject({ reason: "refused" });
  }
  expect(await verify("SELECT getenv('AWS_SECRET_ACCESS_KEY')")).toMatchObject({ verdict: "inconclusive" });
});

test("a bucket that is refused holds up none of its source's other samples", async () => {
  const sources = [sourceOf({ tables: { t: "s3://lake/data/bare", gone: "s3://nowhere/table" } })];
  const { url, store, stop } = await startCollector(scratch(), { sources });
  for (const text of ["FROM t WHERE id = 1", "FROM gone"]) await sendSpans(url, [jsonSpan({ "db.query.text": text })]);
  const reconciler = new Reconciler(store, byName(sources), quiet);
  onTestFinished(() => reconciler.stop().then(stop));
  const until = (expected) => vi.waitFor(async () => expect(await readStatus(store)).toMatchObject(expected), 15_000);
  await until({ queued: 1, verdicts: { match: 1 } });
  await sql`UPDATE prunewatch.queue SET available_at = now(), attempts = 2`.execute(store);
  await until({ queued: 0, reasons: { engine_error: 1 } });
});

test("a shared copy of objects has their Hive columns and hidden rows, and ends when one is replaced", async () => {
  const work = scratch();
  const [sound, flawed] = [undefined, raiseMinimum].map((lie) => readFileSync(writeNumbers(join(scratch(), "a"), lie)));
  await server.put("copied/day=1/a", flawed);
  const source = sourceOf({ tables: { t: "s3://lake/copied" } });
  const query = { source, replay: { sql: "FROM t WHERE v = 1000 AND day = 1" } };
  expect((await verifyBothWays(query, work)).shared).toMatchObject({ verdict: "mismatch", reference: { rows: 1 } });
  await server.put("copied/day=1/a", sound);
  expect((await verify({ ...query, shared: true }, work)).reason).toBe("not_replayable");
  expect((await verifyBothWays(query, work)).shared).toMatchObject({ verdict: "match", reference: { rows: 1 } });
});

test("layout and advise read a table on S3, and name it where it is", async () => {
  const layout = await json(["layout", "s3://lake/data/bare", "--where", "day = 1 AND id < 100"]);
  expect(layout).toMatchObject({ code: 0, files: 2, partitions: 2, where: { groups_read: 1, rows_matching: 100 } });

  const folder = scratch();
  writeTable(join(folder, "a"), { k: ["INT32", times(60_000, (row) => (row * 7919) % 60_000)] }, 10_000);
  const source = sourceOf({ tables: { t: await server.upload(folder, "shuffled/t") } });
  const workload = [{ hash: "low", text: "", spans: 1, namesTable: true, replays: [{ sql: "FROM t WHERE k < 100" }] }];
  const { advice } = await advise({ source, table: "t", workload, sampleRows: 1e6, seconds: 600 }, scratch());
  expect(advice).toMatchObject({ layout: "sort by k", changed: [] });
  expect(advice.statement).toMatch(/'s3:\/\/lake\/shuffled\/t\/a'.*TO 's3:\/\/lake\/shuffled\/t-by-k'/s);
}, 120_000);

test("a Z-order by deltalake on S3 passes as a backfill", async () => {
  const options = {
    AWS_ENDPOINT_URL: process.env.AWS_ENDPOINT_URL_S3,
    AWS_ALLOW_HTTP: "true",
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID,
    AWS_SECRET_ACCESS_KEY,
  };
  await expectZOrderToPass("s3://lake/events", scratch(), options);
}, 180_000);

test("an object's version is its ETag, and one that is replaced has no findings", async () => {
  const [sound, flawed] = [undefined, raiseMinimum].map((lie) => readFileSync(writeNumbers(join(scratch(), "a"), lie)));
  await server.put("replaced/a", sound);
  const before = await tableFiles("s3://lake/replaced");
  await server.put("replaced/a", flawed);
  expect((await tableFiles("s3://lake/replaced"))[0]).toMatchObject({
    size: before[0].size,
    etag: expect.not.stringMatching(before[0].etag),
  });
  const { value } = await auditFiles(before, { root: "s3://lake/replaced" }).next();
  expect(value).toMatchObject({ findings: [], unchecked: [{ cause: "changed" }] });
});

test("a large object is read in ranges, through refusals, resets and responses that break off", async () => {
  const seen = new Set();
  const fates = ["break_off", "slow_down", "drop"];
  proxy.fateOf = ({ method, url, headers }) => {
    // A range that is resumed keeps its end.
    const key = `${method} ${url} ${headers.range?.split("-")[1]}`;
    return seen.has(key) ? "pass" : fates[(seen.add(key).size % (headers.range ? 3 : 2)) + (headers.range ? 0 : 1)];
  };
  expect(await json(["audit", "s3://lake/data/large"], throughProxy)).toMatchObject({ code: 0, files: 1 });
  const reads = proxy.requests.filter(({ method, path }) => method === "GET" && path.includes("large/a"));
  expect(reads.length).toBeGreaterThan(3);
  expect(reads.filter(({ headers }) => !headers.range || !headers["if-match"])).toEqual([]);
});

test.each([
  ["wrong keys", "s3://lake/data/bare", { AWS_SECRET_ACCESS_KEY: "wrong" }, /refused the request \(403/],
  ["no such bucket", "s3://nowhere/table", {}, /404 NoSuchBucket/],
  ["no such prefix", "s3://lake/nothing", {}, /No file or folder matches/],
  ["keys in the URL", `s3://${AWS_ACCESS_KEY_ID}:${AWS_SECRET_ACCESS_KEY}@lake/data`, {}, /where the AWS SDK looks/],
])("%s is told in one line, with no credential", async (_, path, env, message) => {
  expect(await json(["audit", path], { env })).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test("a command on local files does not load the AWS SDK", async () => {
  const folder = scratch();
  const hook = join(folder, "hook.cjs");
  writeFileSync(
    hook,
    'process.on("exit", () => console.error(Object.keys(require.cache).some((path) => path.includes("@aws-sdk"))))',
  );
  const loads = async (path) =>
    (await cli(["audit", path], { env: { NODE_OPTIONS: `--require ${hook}` } })).stderr.trim();
  expect([await loads(writeNumbers(join(folder, "a"))), await loads("s3://lake/data/bare")]).toEqual(["false", "true"]);
});

describe("when the server goes away", () => {
  test("the service keeps what it knew, records nothing of the outage, and catches up", async () => {
    for (const [name, value] of Object.entries(throughProxy.env)) vi.stubEnv(name, value);
    const lines = [];
    const keep = (...parts) => lines.push(parts);
    const source = sourceOf({
      tables: { t: await server.upload(join(writeNumbers(join(scratch(), "a"), raiseMinimum), ".."), "watched") },
    });
    const { store, stop } = await startCollector(scratch(), { sources: [source] });
    const auditor = new Auditor(store, byName([source]), { info: keep, warn: keep, error: keep }, 50);
    onTestFinished(() =>
      auditor
        .stop()
        .then(stop)
        .then(() => void vi.unstubAllEnvs()),
    );
    const untilAudit = (expected) =>
      vi.waitFor(async () => expect((await readStatus(store)).audit).toMatchObject(expected), {
        timeout: 40_000,
        interval: 100,
      });
    await untilAudit({ files: 1, findings: 1 });

    // It still lists, and then fails on the new object.
    proxy.fateOf = ({ headers }) => (headers.range ? "drop" : "pass");
    await server.put("watched/b", readFileSync(writeNumbers(join(scratch(), "b"))));
    await untilAudit({ waiting: 1, incomplete: 0 });
    proxy.fateOf = () => "drop";
    await untilAudit({ files: 1, findings: 1, problems: [expect.stringContaining("S3 cannot be reached")] });
    proxy.fateOf = () => "pass";
    await untilAudit({ files: 2, findings: 1, incomplete: 0, problems: [] });

    expect(await store.selectFrom("prunewatch.incidents").select("resolved_at").execute()).toEqual([
      { resolved_at: null },
    ]);
    expect(JSON.stringify(lines) + (await dumpOf(store))).not.toMatch(CREDENTIALS);
  }, 120_000);

  test("a check is inconclusive", async () => {
    proxy.fateOf = ({ headers }) => (headers.range ? "drop" : "pass");
    const outcome = await json(["check", "--table", "t=s3://lake/data/bare", "FROM t"], throughProxy);
    expect(outcome).toMatchObject({
      code: 3,
      outage: "unreachable",
      engine_message: expect.stringContaining("S3 cannot be reached"),
    });
  });

  test("an audit that is under way is incomplete, and blames no file", async () => {
    const report = await auditPath("s3://lake/data/many", { threads: 1, onProgress: () => void server.stop() });
    expect(report).toMatchObject({ verdict: "incomplete", findings: [] });
    expect(new Set(report.unchecked.map(({ cause }) => cause))).toEqual(new Set(["unavailable"]));
    expect(report.unchecked.length).toBeLessThan(MANY - 1);
  });
});
