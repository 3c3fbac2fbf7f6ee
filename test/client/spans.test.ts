import { join } from "node:path";
import { context, trace } from "@opentelemetry/api";
import { NodeSDK, tracing } from "@opentelemetry/sdk-node";
import { afterEach, expect, test, vi } from "vitest";
import { times, writeNumbers, writeTable } from "../support/parquet.js";
import { applications, letFilesSettle } from "./application.js";

const { start, sink } = await applications();

afterEach(() => vi.unstubAllEnvs());

test("a span has every attribute, from the engine's counters", async () => {
  const { db } = await start({ options: { layoutVersion: "by-id", serviceName: "shop" } });
  await db.runAndReadAll("SELECT id, s FROM t WHERE v BETWEEN 1500 AND 2490 AND (k = 1 OR id + k < 0) ORDER BY id");
  const [span, ...others] = await sink.take();
  expect(others).toEqual([]);
  expect(span).toMatchObject({
    service: "shop",
    system: "duckdb",
    namespace: "memory",
    source: "lake",
    table: "t",
    layoutVersion: "by-id",
    normalisedText: "select id, s from t where v between ? and ? and (k = ? or id + k < ?) order by id",
    queryHash: expect.stringMatching(/^[\da-f]{16}$/),
    groupsConsidered: 4,
    groupsRead: 2,
    rowsScanned: 200,
    rowsReturned: 20,
    columns: expect.arrayContaining(["id", "s"]),
    snapshot: expect.stringMatching(/^files1:/),
    checksum: expect.stringMatching(/^v1:/),
    order: expect.stringMatching(/^v1:/),
    engineVersion: "v2.0.0",
    cachePolicy: "none",
    failed: false,
    partitionsRead: undefined,
  });
  expect(span.rowsSurviving.at(-1)).toBe(20);
  expect(span.bytesOpened).toBeGreaterThan(0);
});

test("what the profile leaves out is taken from the footers, and what is unknown is absent", async () => {
  const { db, folder } = await start();
  for (const part of ["a", "b", "c"]) writeNumbers(join(folder, "sales", `region=${part}`, "0.parquet"));
  await db.runAndReadAll(`SELECT sum(x) FROM read_parquet('${folder}/sales/*/*.parquet') WHERE region = 'b' AND v < 5`);
  await db.runAndReadAll("SELECT count(*) FROM t");
  await db.runAndReadAll("FROM t WHERE v < 0");
  await db.runAndReadAll("SELECT 1");
  expect(await sink.take()).toMatchObject([
    { table: undefined, partitionsConsidered: 3, partitionsRead: 1, groupsConsidered: 12, groupsRead: 1 },
    { groupsConsidered: 4, groupsRead: 0, bytesOpened: undefined },
    { groupsConsidered: 4, groupsRead: 0, rowsReturned: 0, checksum: `v1:${"0".repeat(32)}` },
    { groupsConsidered: undefined, groupsRead: undefined, snapshot: undefined },
  ]);
});

test("every way to run a query gives one span, with the same checksum and counters", async () => {
  const { db } = await start();
  const sql = "SELECT id FROM t WHERE v > $1";
  const prepared = async (statement) => {
    statement.bindInteger(1, 2500);
    return statement;
  };
  const ways = [
    () => db.runAndReadAll(sql, [2500]),
    () => db.streamAndReadAll(sql, [2500]),
    () => db.startThenReadAll(sql, [2500]),
    () => db.startStreamThenReadAll(sql, [2500]),
    async () => db.run(sql, [2500]),
    async () => db.stream(sql, [2500]),
    async () => (await prepared(await db.prepare(sql))).run(),
    async () => (await prepared(await db.prepare(sql))).streamAndReadAll(),
    async () => (await prepared(await (await db.extractStatements(`SELECT 1; ${sql};`)).prepare(1))).run(),
  ];
  for (const way of ways) expect(await (await way()).getRows()).toHaveLength(149);
  const spans = await sink.take();
  expect(spans).toMatchObject(ways.map(() => ({ checksum: spans[0].checksum, groupsRead: 2, rowsReturned: 149 })));
  expect(spans[0].checksum).toBeDefined();

  await (await prepared(await db.prepare(sql))).start().readAll();
  expect(await sink.take()).toMatchObject([{ checksum: spans[0].checksum, groupsRead: undefined }]);
});

test("what the application does with its rows, or its result, does not reach the checksum", async () => {
  const { db } = await start();
  for (const sql of ["SELECT [2, 1], 'ab'::BLOB", "SELECT id, repeat(s, 9) FROM t"]) {
    await db.runAndReadAll(sql);
    const reader = await db.runAndReadAll(sql);
    const [[list, blob]] = reader.getRows();
    list.items?.sort();
    blob.bytes?.fill(0);
    reader.closeSync();
    const [untouched, touched] = await sink.take();
    expect(touched.checksum).toMatch(/^v1:/);
    expect(touched.checksum).toBe(untouched.checksum);
  }
});

test("a query runs once, and other statements give no span", async () => {
  const { db } = await start();
  await db.run("CREATE SEQUENCE counter");
  await db.runAndReadAll("SELECT nextval('counter') FROM t WHERE id = 1");
  expect((await db.runAndReadAll("SELECT nextval('counter')")).getRows()).toEqual([[2n]]);
  expect(await sink.take()).toHaveLength(2);
});

test("a result that is partly read, closed or cut off has no checksum", async () => {
  const { db } = await start();
  const sql = "SELECT id FROM t, range(20000)";
  await db.runAndReadUntil("SELECT id FROM t, range(20)", 1);
  const closed = await db.streamAndReadUntil(sql, 1);
  closed.closeSync();
  const interrupted = await db.streamAndReadUntil(sql, 1);
  db.interrupt();
  await interrupted.readAll().catch(() => {});
  const disconnected = await db.streamAndReadUntil(`${sql} WHERE true`, 1);
  db.closeSync();
  await disconnected.readAll().catch(() => {});
  const spans = await sink.take();
  expect(spans).toHaveLength(4);
  for (const { checksum, rowsReturned } of spans) if (checksum) expect(rowsReturned).toBe(8_000_000);
  expect(spans.filter(({ checksum }) => !checksum).length).toBeGreaterThanOrEqual(3);
});

test("a failed query gives a failed span, without the error's literals", async () => {
  const { db } = await start();
  await expect(db.run("SELECT s::INT FROM t")).rejects.toThrow(/name-/);
  const [span] = await sink.take();
  expect(span).toMatchObject({ failed: true, checksum: undefined, replay: expect.stringContaining("s::INT") });
  expect(JSON.stringify(span)).not.toContain("name-");
});

test.each([
  [0, [true, false, false]],
  [1, [true, true, true]],
])("at sampleRate %d, what is costly is taken for the first query and the samples", async (sampleRate, taken) => {
  const { db, folder } = await start({ options: { sampleRate } });
  for (const part of times(1500, String))
    writeTable(join(folder, "many", `p=${part}`, "0.parquet"), { v: ["INT32", [1]] }, 1);
  await letFilesSettle();
  for (const _ of taken) await db.streamAndReadAll("SELECT id FROM t, range(30)");
  expect((await sink.take()).map(({ checksum }) => checksum !== undefined)).toEqual(taken);
  for (const _ of taken) await db.runAndReadAll(`FROM '${folder}/many/*/0.parquet' WHERE p = 3`);
  const spans = await sink.take();
  expect(spans.map(({ snapshot }) => snapshot !== undefined)).toEqual(taken);
  expect(spans.at(-1)).toMatchObject({ partitionsConsidered: 1500, partitionsRead: 1, groupsRead: 1 });
});

test("spans are children of the application's, whose sampler, limits, exporter and keys stay its own", async () => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "x-vendor-key=secret");
  vi.stubEnv("OTEL_TRACES_SAMPLER", "always_off");
  vi.stubEnv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "10");
  const exporter = new tracing.InMemorySpanExporter();
  const sampler = { shouldSample: (_context, _id, name) => ({ decision: name === "kept" ? 2 : 0 }) };
  const spanProcessors = [new tracing.SimpleSpanProcessor(exporter)];
  const sdk = new NodeSDK({
    sampler,
    spanProcessors,
    autoDetectResources: false,
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
  const { db } = await start();
  const parents = [];
  for (const name of ["kept", "dropped"]) {
    await trace.getTracer("app").startActiveSpan(name, async (parent) => {
      await db.runAndReadAll("FROM t WHERE s = 'name-7'");
      expect(trace.getSpan(context.active())).toBe(parent);
      parents.push({ traceId: parent.spanContext().traceId, parentSpanId: parent.spanContext().spanId });
      parent.end();
    });
  }
  const spans = await sink.take();
  expect(spans).toMatchObject(parents);
  expect(spans[1].replay).toContain("name-7");
  expect(exporter.getFinishedSpans().map(({ name }) => name)).toEqual(["kept"]);
  expect(sink.headers.at(-1)).not.toHaveProperty("x-vendor-key");
  await sdk.shutdown();
});
