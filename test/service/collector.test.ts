import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resources, tracing } from "@opentelemetry/sdk-node";
import fc from "fast-check";
import { sql } from "kysely";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { jsonRequest, jsonSpan, post, sendSpans } from "../support/otlp.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const sources = [
  sourceOf({ name: "lake", namespace: "shop", tables: { orders: { path: "/orders", layoutVersion: "by-day" } } }),
  sourceOf({ name: "logs", namespace: "logs" }),
];
const { url, store, stop } = await startCollector(scratch(), { sources });

afterAll(stop);
beforeEach(() => sql`TRUNCATE prunewatch.spans, prunewatch.samples CASCADE`.execute(store));

const PROTOBUF = { "content-type": "application/x-protobuf" };
const QUERY = {
  "db.system.name": "duckdb",
  "db.namespace": "shop",
  "db.query.text": "SELECT * FROM orders WHERE id = 42",
};
const stored = () => store.selectFrom("prunewatch.spans").selectAll().orderBy("started_at").execute();

function sdkSpans(...attributeSets) {
  const exporter = new tracing.InMemorySpanExporter();
  const resource = resources.resourceFromAttributes({ "service.name": "shop" });
  const provider = new tracing.BasicTracerProvider({
    resource,
    spanProcessors: [new tracing.SimpleSpanProcessor(exporter)],
  });
  for (const attributes of attributeSets)
    provider.getTracer("test").startSpan("span", { attributes }).addEvent("e").end();
  return exporter.getFinishedSpans();
}

describe.each([
  ["protobuf", ProtobufExporter],
  ["JSON", JsonExporter],
])("the official %s exporter", (_, Exporter) => {
  test.each(["none", "gzip"])("with compression %s is stored once, however often it sends", async (compression) => {
    const counters = {
      "prunewatch.groups.read": 0,
      "prunewatch.bytes.opened": 2 ** 40,
      "prunewatch.columns": ["é", "b"],
    };
    const spans = sdkSpans({ ...QUERY, ...counters }, { "http.request.method": "GET" });
    const exporter = new Exporter({ url: `${url}/v1/traces`, compression });
    for (const _time of [1, 2]) expect(await new Promise((done) => exporter.export(spans, done))).toEqual({ code: 0 });
    await exporter.shutdown();
    const { traceId, spanId } = spans[0].spanContext();
    const [row, ...others] = await stored();
    expect(others).toEqual([]);
    expect(row).toMatchObject({
      trace_id: traceId,
      span_id: spanId,
      service: "shop",
      source: "lake",
      obstacle_reason: null,
    });
    expect(row).toMatchObject({ groups_read: 0, groups_considered: null, bytes_opened: 2 ** 40, columns: ["é", "b"] });
    expect(Math.abs(row.started_at - Date.now())).toBeLessThan(60_000);
  });
});

test("older attribute names, upper-case ids, plain numbers and a byte-order mark are read", async () => {
  const old = { "db.system": "duckdb", "db.name": "shop", "db.sql.table": "Orders", "db.statement": "FROM orders" };
  const span = jsonSpan(
    { ...old, "prunewatch.groups.read": { intValue: 3 } },
    { traceId: "AB".repeat(16), future: {} },
  );
  const response = await post(url, `\ufeff${jsonRequest([span])}`, {
    "content-type": "Application/JSON; charset=utf-8",
  });
  expect(await response.json()).toEqual({});
  expect(await stored()).toMatchObject([{ trace_id: "ab".repeat(16), groups_read: 3, layout_version: "by-day" }]);
});

test.each([
  [{ traceId: "0".repeat(32) }, {}, /traceId is missing/],
  [{ spanId: "AAECAwQFBgc=" }, {}, /spanId must be 8 bytes/],
  [{ startTimeUnixNano: "yesterday" }, {}, /startTimeUnixNano/],
  [{ attributes: { a: 1 } }, {}, /attributes must be an array/],
  [{}, { "prunewatch.groups.read": -1 }, /prunewatch.groups.read must be a whole number/],
  [{}, { "prunewatch.bytes.opened": { intValue: "99999999999999999999" } }, /bytes.opened/],
  [{}, { "prunewatch.rows.surviving": ["many"] }, /rows.surviving/],
  [{}, { "prunewatch.query.hash": "h".repeat(9000) }, /at most 512 characters/],
])("a malformed span is rejected alone, with the reason: %#", async (fields, attributes, reason) => {
  const response = await sendSpans(url, [
    jsonSpan(QUERY),
    jsonSpan({ ...QUERY, ...attributes }, fields),
    jsonSpan(QUERY),
  ]);
  expect(response.status).toBe(200);
  expect(await response.json()).toEqual({
    partialSuccess: { rejectedSpans: "1", errorMessage: expect.stringMatching(reason) },
  });
  expect(await stored()).toHaveLength(2);
});

test("a protobuf span with broken bytes is rejected alone, in protobuf", async () => {
  const spans = sdkSpans(QUERY, QUERY);
  const body = Buffer.from(ProtobufTraceSerializer.serializeRequest(spans));
  body[body.indexOf(Buffer.from(spans[0].spanContext().spanId, "hex")) - 2] = 0x17;
  const response = await post(url, body, PROTOBUF);
  expect(response.headers.get("content-type")).toBe("application/x-protobuf");
  const { partialSuccess } = ProtobufTraceSerializer.deserializeResponse(new Uint8Array(await response.arrayBuffer()));
  expect(Number(partialSuccess.rejectedSpans)).toBe(1);
  expect(await stored()).toMatchObject([{ span_id: spans[1].spanContext().spanId }]);
});

test("text is kept only where its literals can be told, and transaction control is dropped", async () => {
  const sqlite = { "db.system.name": "sqlite", "db.query.text": 'SELECT * FROM users WHERE email = "bob@example.com"' };
  const spans = [sqlite, { "db.query.text": "SET session:carol hunter2" }, { ...QUERY, "db.query.text": "COMMIT;" }];
  await sendSpans(
    url,
    spans.map((span) => jsonSpan(span)),
  );
  expect(await stored()).toHaveLength(2);
  expect(JSON.stringify(await store.selectFrom("prunewatch.queries").selectAll().execute())).not.toMatch(/bob|carol/);
});

test("a span that names files gets their table, and its layout version", async () => {
  await sendSpans(url, [jsonSpan({ ...QUERY, "prunewatch.snapshot.paths": ["/orders/day=1/*.parquet"] })]);
  expect(await stored()).toMatchObject([{ table_name: "orders", layout_version: "by-day" }]);
});

test("damaged requests are answered, and never cost the store an error", async () => {
  const body = Buffer.from(
    ProtobufTraceSerializer.serializeRequest(sdkSpans({ ...QUERY, "db.collection.name": "orders" })),
  );
  const text = fc.string({ unit: fc.constantFrom("\0", "\ud800", "\\", '"', "'", "a", "😀") });
  const property = fc.asyncProperty(fc.nat(body.length - 1), fc.nat(255), text, async (at, byte, odd) => {
    expect([200, 400]).toContain((await post(url, Buffer.from(body).fill(byte, at, at + 1), PROTOBUF)).status);
    const names = [
      "db.query.text",
      "db.namespace",
      "prunewatch.source",
      "prunewatch.columns",
      "prunewatch.query.replay",
    ];
    const spans = [...names.map((name) => ({ [name]: odd })), { [names[4]]: JSON.stringify({ obstacle: odd }) }];
    expect(
      await (
        await sendSpans(
          url,
          spans.map((span) => jsonSpan({ ...QUERY, ...span })),
        )
      ).json(),
    ).toEqual({});
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test.each([
  [{ "db.query.text": "SELECT * FROM orders WHERE id = ?" }, "not_replayable", /sanitised/],
  [{ "db.query.text": "SELECT * FROM orders WHERE na..." }, "not_replayable", /cut short/],
  [{ "db.query.text": "", "prunewatch.query.hash": "abc" }, "not_replayable", /no text/],
  [{ "prunewatch.query.replay": '{"sql":"SELE' }, "not_replayable", /length limit/],
  [{ "prunewatch.source": "lakes" }, "no_source", /no source named lakes/],
  [{ "db.system.name": "postgresql" }, "no_source", /postgresql and namespace shop/],
])("a span that cannot be replayed is kept, with what stops it: %j", async (attributes, reason, detail) => {
  await sendSpans(url, [jsonSpan({ ...QUERY, ...attributes })]);
  expect(await stored()).toMatchObject([{ obstacle_reason: reason, obstacle_detail: expect.stringMatching(detail) }]);
});

test.each([
  [200, "{}", {}],
  [200, "", PROTOBUF],
  [400, "{", {}],
  [400, '{"resourceSpans": 1}', {}],
  [400, "\n\u007f", PROTOBUF],
  [400, "{}", { "content-encoding": "gzip" }],
  [413, gzipSync(Buffer.alloc(65 * 2 ** 20)), { "content-encoding": "gzip" }],
  [413, Buffer.alloc(65 * 2 ** 20), {}],
  [415, "{}", { "content-type": "text/plain" }],
  [415, "{}", { "content-encoding": "br" }],
])("answers %d in the request's content type: case %#", async (status, body, headers) => {
  const response = await post(url, body, headers);
  expect(response.status).toBe(status);
  expect(response.headers.get("content-type")).toBe(
    headers === PROTOBUF ? PROTOBUF["content-type"] : "application/json",
  );
  if (status !== 200 && headers !== PROTOBUF) expect(await response.json()).toHaveProperty("message");
});

test("a batch that cannot be committed gets 503, leaves nothing behind, and can be sent again", async () => {
  const spans = [jsonSpan(QUERY)];
  await sql`ALTER TABLE prunewatch.queue RENAME TO away`.execute(store);
  const response = await sendSpans(url, spans);
  await sql`ALTER TABLE prunewatch.away RENAME TO queue`.execute(store);
  expect([response.status, response.headers.get("retry-after")]).toEqual([503, "2"]);
  expect(await stored()).toEqual([]);
  await sendSpans(url, spans);
  expect(await (await fetch(`${url}/api/status`)).json()).toMatchObject({ spans: 1, queued: 1 });
});

describe("access", () => {
  const statusOf = (base, path, headers) =>
    new Promise((resolve) =>
      request(base + path, { headers }, (response) => resolve(response.resume().statusCode)).end(),
    );

  test("a web page cannot use the loopback service", async () => {
    expect(await statusOf(url, "/api/status", { host: "rebound.example" })).toBe(403);
    expect(await statusOf(url, "/api/status", { host: "127.0.0.1.example:4318" })).toBe(403);
    expect((await sendSpans(url, [jsonSpan(QUERY)], { origin: "https://page.example" })).status).toBe(403);
    expect(await statusOf(url, "/api/status", { origin: "null" })).toBe(403);
    expect(await statusOf(url, "/api/status", { origin: url })).toBe(200);
    expect(await stored()).toEqual([]);
  });

  test("with tokens, each route but the health checks takes the right role", async () => {
    const tokens = ["send", "read", "operate"].map((role) => ({ name: role, role, token: `${role}-0123456789abcdef` }));
    const guarded = await startCollector(scratch(), { tokens });
    const statuses = async (role) => {
      const headers = { authorization: `Bearer ${role}-0123456789abcdef` };
      const reads = ["/api/status", "/healthz", "/readyz"].map((path) => statusOf(guarded.url, path, headers));
      return [(await sendSpans(guarded.url, [], headers)).status, ...(await Promise.all(reads))];
    };
    expect(await statuses("wrong")).toEqual([401, 401, 200, 200]);
    expect(await statuses("send")).toEqual([200, 403, 200, 200]);
    expect(await statuses("read")).toEqual([403, 200, 200, 200]);
    expect(await statuses("operate")).toEqual([403, 200, 200, 200]);
    await guarded.stop();
  });
});
