import { once } from "node:events";
import { connect, constants } from "node:http2";
import { gzipSync } from "node:zlib";
import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import fc from "fast-check";
import { sql } from "kysely";
import { afterAll, beforeEach, describe, expect, inject, test, vi } from "vitest";
import { listenForGrpc } from "../../src/cli/service/listener.js";
import { EXPORT_METHOD } from "../../src/collector/otlp/grpc.js";
import {
  exportByGrpc,
  jsonRequest,
  jsonSpan,
  PROTOBUF,
  post,
  protobufRequest,
  sdkSpans,
  sendSpans,
} from "../support/otlp.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const sources = [
  sourceOf({ name: "lake", namespace: "shop", tables: { orders: { path: "/orders", layoutVersion: "by-day" } } }),
  sourceOf({ name: "logs", namespace: "logs" }),
  sourceOf({ name: "app", engine: "postgres", urlNamespace: "app" }),
  sourceOf({ name: "tenant", engine: "postgres", namespace: "crm|acme" }),
];
const { url, grpcUrl, store, stop } = await startCollector(scratch(), { sources });

afterAll(stop);
beforeEach(() => sql`TRUNCATE prunewatch.spans, prunewatch.samples CASCADE`.execute(store));

const QUERY = {
  "db.system.name": "duckdb",
  "db.namespace": "shop",
  "db.query.text": "SELECT * FROM orders WHERE id = 42",
};
const stored = () => store.selectFrom("prunewatch.spans").selectAll().orderBy("started_at").execute();

describe.each([
  ["protobuf", ProtobufExporter, `${url}/v1/traces`],
  ["JSON", JsonExporter, `${url}/v1/traces`],
  ["gRPC", GrpcExporter, grpcUrl],
])("the official %s exporter", (_, Exporter, endpoint) => {
  test.each(["none", "gzip"])("with compression %s is stored once, however often it sends", async (compression) => {
    const counters = {
      "prunewatch.groups.read": 0,
      "prunewatch.bytes.opened": 2 ** 40,
      "prunewatch.columns": ["é", "b"],
    };
    const spans = sdkSpans({ ...QUERY, ...counters }, { "http.request.method": "GET" });
    const exporter = new Exporter({ url: endpoint, compression });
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
  [{ spanId: "AAECAwQFBgc=" }, {}, /spanId must be hex/],
  [{ spanId: "abcd" }, {}, /spanId must be 8 bytes/],
  [{ startTimeUnixNano: "yesterday" }, {}, /startTimeUnixNano/],
  [{ attributes: { a: 1 } }, {}, /attributes must be an array/],
  [{}, { "prunewatch.groups.read": -1 }, /prunewatch.groups.read must be a whole number/],
  [{}, { "prunewatch.bytes.opened": { intValue: "99999999999999999999" } }, /bytes.opened/],
  [{}, { "prunewatch.rows.surviving": ["many"] }, /rows.surviving/],
  [{ attributes: new Array(10_001).fill({ key: "a" }) }, {}, /at most 10000 attributes/],
  [{}, { "prunewatch.columns": new Array(10_001).fill("a") }, /at most 10000 items/],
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
  const body = protobufRequest(spans);
  body[body.indexOf(Buffer.from(spans[0].spanContext().spanId, "hex")) - 2] = 0x17;
  const response = await post(url, body, PROTOBUF);
  expect(response.headers.get("content-type")).toBe("application/x-protobuf");
  const { partialSuccess } = ProtobufTraceSerializer.deserializeResponse(new Uint8Array(await response.arrayBuffer()));
  expect(Number(partialSuccess.rejectedSpans)).toBe(1);
  expect(await stored()).toMatchObject([{ span_id: spans[1].spanContext().spanId }]);
});

test("in protobuf, broken UTF-8 and NUL are replaced, and a huge number costs only its own span", async () => {
  const odd = [
    { "db.collection.name": "orXers" },
    { "db.collection.name": "a\0b" },
    { "prunewatch.bytes.opened": 2 ** 62 },
  ];
  const body = protobufRequest(sdkSpans(...odd.map((attributes) => ({ ...QUERY, ...attributes }))));
  body[body.indexOf("orXers") + 2] = 0xff;
  expect(await (await post(url, body, PROTOBUF)).text()).toContain("span 2: prunewatch.bytes.opened must be");
  expect((await stored()).map(({ table_name }) => table_name).sort()).toEqual(["a\ufffdb", "or\ufffders"]);
});

test("in JSON, a span that is not UTF-8 is rejected alone, with the cause", async () => {
  const request = jsonRequest([jsonSpan(QUERY), jsonSpan({ ...QUERY, "db.collection.name": "café" })]);
  expect(await (await post(url, Buffer.from(request, "latin1"))).text()).toContain("span 1: its text is not UTF-8");
  expect(await stored()).toHaveLength(1);
});

test("a span with a wrong clock gets its time of arrival and counts once, and a late one keeps its own", async () => {
  const [now, day] = [Date.now(), 86_400_000];
  const wrong = [0, 1000, now - 31 * day, now + day, 2 ** 43].map((at) => jsonSpan(QUERY, { at }));
  const right = [now - 29 * day, now + 60_000].map((at) => jsonSpan(QUERY, { at }));
  for (const _time of [1, 2]) expect(await (await sendSpans(url, [...wrong, ...right])).json()).toEqual({});
  const [late, ...rest] = (await stored()).map(({ started_at }) => +started_at);
  expect([late, rest.pop()]).toEqual([now - 29 * day, now + 60_000]);
  expect(rest.map((at) => Math.abs(at - now) < 30_000)).toEqual(wrong.map(() => true));
});

test("a collector whose own clock is wrong goes by the store's", async () => {
  const at = Date.now();
  const clock = vi.spyOn(Date, "now");
  // The embedded store has no clock but this process's.
  if (inject("postgresUrl")) clock.mockReturnValue(at - 40 * 86_400_000);
  await sendSpans(url, [jsonSpan(QUERY, { at })]).finally(() => clock.mockRestore());
  expect(await stored()).toMatchObject([{ started_at: new Date(at) }]);
});

test("text is kept only where its literals can be told, and transaction control is dropped", async () => {
  const sqlite = { "db.system.name": "sqlite", "db.query.text": 'SELECT * FROM users WHERE email = "bob@example.com"' };
  const oracle = { "db.system.name": "oracle.db", "db.query.text": "SELECT q'[it's carol's]', 'bob' FROM dual" };
  const spans = [
    sqlite,
    oracle,
    { "db.query.text": "SET session:carol hunter2" },
    { ...QUERY, "db.query.text": "COMMIT;" },
  ];
  await sendSpans(
    url,
    spans.map((span) => jsonSpan(span)),
  );
  expect(await stored()).toHaveLength(3);
  expect(JSON.stringify(await store.selectFrom("prunewatch.queries").selectAll().execute())).not.toMatch(/bob|carol/);
});

test("a span that names files gets their table, and its layout version", async () => {
  await sendSpans(url, [jsonSpan({ ...QUERY, "prunewatch.snapshot.paths": ["/orders/day=1/*.parquet"] })]);
  expect(await stored()).toMatchObject([{ table_name: "orders", layout_version: "by-day" }]);
});

test("a span that read no file is given no table", async () => {
  await sendSpans(url, [jsonSpan({ ...QUERY, "db.query.text": "SELECT 1", "prunewatch.snapshot.paths": [] })]);
  expect(await stored()).toMatchObject([{ source: "lake", table_name: null }]);
});

test.each([
  ["app", "app"],
  ["app|public", "app"],
  ["crm|acme", "tenant"],
  ["crm|other", null],
  ["apples|app", null],
])("the namespace %s, which may name a schema after its database, is of the source %s", async (namespace, source) => {
  await sendSpans(url, [jsonSpan({ ...QUERY, "db.system.name": "postgresql", "db.namespace": namespace })]);
  expect(await stored()).toMatchObject([{ source }]);
});

test("damaged requests are answered, and never cost the store an error", async () => {
  const body = protobufRequest(sdkSpans({ ...QUERY, "db.collection.name": "orders" }));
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
  [{ "db.query.text": `SELECT ${"1,".repeat(200_000)}1` }, "not_replayable", /over 256 KiB/],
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
  [413, "[".repeat(300), {}],
  [413, `[${"1,".repeat(8_000_000)}1]`, {}],
  [413, jsonRequest(new Array(100_001).fill({})), {}],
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
  const failure = await exportByGrpc(grpcUrl, sdkSpans(QUERY));
  await sql`ALTER TABLE prunewatch.away RENAME TO queue`.execute(store);
  expect([response.status, response.headers.get("retry-after")]).toEqual([503, "2"]);
  expect(failure).toMatchObject({ code: 14, details: "The store is not available. Try again." });
  expect(await stored()).toEqual([]);
  await sendSpans(url, spans);
  expect(await (await fetch(`${url}/api/status`)).json()).toMatchObject({ spans: 1, queued: 1 });
});

test("a gRPC refusal is one block of headers, where Java's exporter looks, also while the service starts", async () => {
  const starting = await listenForGrpc("127.0.0.1", 0);
  for (const [address, status] of [
    [grpcUrl, "3"],
    [starting.url, "14"],
  ]) {
    const session = connect(address);
    const call = session.request({ ":method": "POST", ":path": EXPORT_METHOD, "content-type": "application/grpc" });
    const [headers, flags] = await once(call.end("short"), "response");
    session.destroy();
    expect(headers).toMatchObject({ ":status": 200, "grpc-status": status });
    expect(flags & constants.NGHTTP2_FLAG_END_STREAM).toBe(constants.NGHTTP2_FLAG_END_STREAM);
  }
  await starting.close();
});
