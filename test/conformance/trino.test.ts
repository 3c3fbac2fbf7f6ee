import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { narrowFooter } from "../support/parquet.js";
import { startCollector } from "../support/service.js";
import { startTrino, trinoQuery } from "../support/trino.js";
import { checker, conformance, HIDDEN, LOOSE_SQL, SOUND_SQL, verdictsIn } from "./suite.js";

let trino: Awaited<ReturnType<typeof startTrino>>;
const url = () => `${trino.url}/hive/test`;
const folderOf = (catalog, table) => join(trino.warehouse, catalog, "test", table);
const tools = checker(() => ({
  engine: "trino",
  url: url(),
  tables: { faulty: folderOf("hive", "faulty"), "delta.test.faulty": folderOf("delta", "faulty") },
}));
const { check, collector, scratch } = tools;
const run = (sql, headers = {}) =>
  trinoQuery(trino.url, sql, { "X-Trino-Catalog": "hive", "X-Trino-Schema": "test", ...headers });
const numbers = (last) =>
  `(SELECT CAST(1000 * high + low AS integer) AS id FROM UNNEST(sequence(0, ${last})) AS a (high), UNNEST(sequence(0, 999)) AS b (low))`;

/** Hides the row with `v = 1000`, by the file's footer. */
function narrow(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  for (const path of paths.filter((path) => path.endsWith(".crc"))) rmSync(path);
  narrowFooter(
    paths.find((path) => !path.endsWith(".crc") && readFileSync(path, "latin1").startsWith("PAR1")),
    1000,
    1010,
  );
}

beforeAll(async () => {
  trino = await startTrino();
  const faulty = `SELECT v, ${HIDDEN.big} AS big, DECIMAL '${HIDDEN.amount}' AS amount, TIMESTAMP '${HIDDEN.at}' AS at FROM (VALUES 1000, 2000) AS t (v)`;
  await Promise.all([
    run(
      `CREATE TABLE sound WITH (partitioned_by = ARRAY['part']) AS SELECT id, 10 * id AS v, id % 5 AS k, sqrt(id + 2) AS x, id / 1000 AS part FROM ${numbers(3)}`,
    ),
    run(`CREATE TABLE faulty AS ${faulty}`),
    run("CREATE TABLE delta.test.faulty AS SELECT * FROM (VALUES 1000, 2000) AS t (v)"),
    run(`CREATE TABLE iceberg.test.faulty AS ${faulty}`),
    run("CREATE TABLE busy (v integer)"),
  ]);
  narrow(folderOf("hive", "faulty"));
  narrow(folderOf("iceberg", "faulty"));
  const log = join(folderOf("delta", "faulty"), "_delta_log", `${"0".repeat(20)}.json`);
  rmSync(join(dirname(log), `.${"0".repeat(20)}.json.crc`), { force: true });
  writeFileSync(log, readFileSync(log, "utf8").replace('\\"v\\":1000', '\\"v\\":1010'));
});
afterAll(() => trino?.stop());

conformance(tools, {
  system: "trino",
  url,
  counter: "bytes_opened",
  faulty: { sql: "SELECT big, amount, at FROM faulty WHERE v = 1000", culprit: /^\d{8}_/ },
  neighbours: [
    ["SELECT ARRAY[9007199254740993]", "SELECT ARRAY[9007199254740992]"],
    ["SELECT DECIMAL '12345678901234567890.000000001'", "SELECT DECIMAL '12345678901234567890.000000002'"],
    ["SELECT TIMESTAMP '2024-01-01 00:00:00.000000001'", "SELECT TIMESTAMP '2024-01-01 00:00:00.000000002'"],
  ],
  sound: ["SELECT id, x FROM sound WHERE part = 1 AND v < 10100", ...SOUND_SQL.slice(1)],
  nondeterministic: [
    LOOSE_SQL[0],
    LOOSE_SQL[2],
    "SELECT id FROM sound ORDER BY k DESC OFFSET 3 LIMIT 7",
    "SELECT id FROM sound WHERE random() < 0.5",
    "SELECT now(), count(*) FROM sound",
  ],
  concurrent: {
    rounds: 1,
    sql: "SELECT count(*) % 2 FROM busy WHERE v >= 0",
    write: (n) => run(`INSERT INTO busy VALUES ${n}`),
  },
  objects: () => run("SHOW TABLES"),
  everything: "SELECT id, v FROM sound",
  writes: [
    "DELETE FROM sound",
    "SELECT 1; DELETE FROM sound",
    "EXPLAIN ANALYZE DELETE FROM sound",
    "SELECT * FROM TABLE(other.system.query(query => 'DELETE FROM sound'))",
    "SELECT llm.ai.ai_gen(CAST(id AS varchar)) FROM sound",
  ],
  runaway: {
    sql: "SELECT max(a.x * b.x + c.x * d.x) FROM sound a, sound b, sound c, sound d",
    time: "8s",
    isRunning: async () => {
      const queries = await (
        await fetch(`${trino.url}/v1/query?state=RUNNING`, { headers: { "X-Trino-User": "test" } })
      ).json();
      return queries.some(({ query }) => /\*\/ +SELECT max\(a\.x/.test(query));
    },
  },
});

test("false statistics in a Delta log are a mismatch that the audit explains", async () => {
  expect(await check("SELECT v FROM delta.test.faulty WHERE v = 1000")).toMatchObject({
    verdict: "mismatch",
    cause: "metadata",
  });
});

test("a fault in a table whose files are not given says how to have it explained", async () => {
  expect(await check("SELECT v FROM iceberg.test.faulty AS t WHERE t.v = 1000", { tables: {} })).toMatchObject({
    verdict: "mismatch",
    cause: "unknown",
    snapshot: expect.stringMatching(/^iceberg\.test\.faulty=iceberg:\d+$/),
    detail: expect.stringContaining("add iceberg.test.faulty to the source's tables"),
  });
});

test("a match states the pruning that the reference cannot turn off", async () => {
  const { verdict, detail } = await check(
    "SELECT v FROM iceberg.test.faulty JOIN delta.test.faulty USING (v) WHERE v = 2000",
  );
  expect([verdict, detail]).toEqual([
    "match",
    expect.stringContaining("Trino prunes Delta and Iceberg partitions even in the reference"),
  ]);
});

test("a limit or a float sum does not hide a fault, unless it is in a view", async () => {
  expect(await check("SELECT sum(sqrt(v)) FROM (SELECT v FROM faulty WHERE v < 1005 LIMIT 2)")).toMatchObject({
    verdict: "mismatch",
  });
  await run("CREATE VIEW limited AS SELECT v FROM faulty WHERE v < 1005 LIMIT 2");
  expect(await check("SELECT v FROM limited")).toMatchObject({ reason: "nondeterministic" });
});

test("a long result is compared in the cluster, whatever budget.rows is", async () => {
  const long = (where) => `SELECT id, v, at, sqrt(id), ARRAY[id], X'ff' FROM faulty, ${numbers(29)} WHERE ${where}`;
  const budget = { rows: 10 };
  expect(await check(long("v = 2000"), { budget })).toMatchObject({
    verdict: "match",
    reference: { rows: 30_000 },
    detail: expect.stringContaining("compared in the cluster"),
  });
  expect(await check(long("v = 1000"), { budget })).toMatchObject({
    verdict: "mismatch",
    pruned: { rows: 0 },
    missing_rows: [],
  });
});

test("comments do not nest, so what follows one that holds a glob is still rerun", async () => {
  expect(await check("SELECT big FROM faulty /* from lake/* */ WHERE v = 1000")).toMatchObject({ verdict: "mismatch" });
});

test("other connectors are refused", async () => {
  expect(await check("SELECT * FROM system.runtime.nodes")).toMatchObject({ reason: "refused" });
});

test("the event listener alone reports queries, which are rerun on their snapshot, and reruns are not recorded", async () => {
  const service = await collector();
  const events = [];
  const front = createServer(async (request, response) => {
    const body = await text(request);
    // What earlier tests ran may still be on its way.
    if (/"source":"(reports|prunewatch)"/.test(body)) {
      for (const _ of ["once", "again"]) await fetch(service.url + request.url, { method: "POST", body });
      events.push(body);
    }
    response.end();
  });
  await once(front.listen(trino.eventsPort, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close().closeAllConnections());
  const count = (source) => events.filter((body) => body.includes(`"source":"${source}"`)).length;
  const asApplication = { "X-Trino-Source": "reports", "X-Trino-Time-Zone": "Asia/Tokyo" };
  await run(
    `EXECUTE IMMEDIATE 'SELECT v FROM iceberg.test.faulty WHERE v = ? AND big = ? AND ''?'' <> '''' LIMIT ?' USING 1000, BIGINT '${HIDDEN.big}', 5`,
    asApplication,
  );
  await run("EXECUTE mine USING 10", {
    ...asApplication,
    "X-Trino-Prepared-Statement": `mine=${encodeURIComponent("SELECT id FROM sound WHERE v = ?")}`,
  });
  await run("DELETE FROM iceberg.test.faulty", asApplication);
  await vi.waitUntil(() => count("reports") === 3, { timeout: 30_000 });
  const reruns = count("prunewatch");
  await service.reconcile();
  await vi.waitUntil(() => count("prunewatch") >= reruns + 6, { timeout: 30_000 });
  expect(await verdictsIn(service)).toMatchObject([
    {
      verdict: "mismatch",
      service: "reports",
      table_name: "faulty",
      snapshot: expect.stringContaining("=iceberg:"),
      settings: { time_zone: "Asia/Tokyo" },
    },
    { verdict: "match", rows_returned: 1, bytes_opened: expect.any(Number) },
  ]);
  expect(await service.store.selectFrom("prunewatch.spans").selectAll().execute()).toHaveLength(2);
});

test("events take a token that may send, and anything else is told apart", async () => {
  const tokens = ["send", "read"].map((role) => ({ name: role, role, token: role.repeat(4) }));
  const service = await startCollector(scratch(), { tokens });
  onTestFinished(() => service.stop());
  const post = (role) =>
    fetch(`${service.url}/v1/trino`, {
      method: "POST",
      body: "{}",
      headers: { Authorization: `Bearer ${role.repeat(4)}` },
    });
  expect([(await post("read")).status, (await post("send")).status]).toEqual([403, 400]);
});
