// The baseline: what one would write first. It only stores spans, with no checks, sources or samples.
import { hash } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import protobufjs from "protobufjs";

const Request = protobufjs
  .parse(`syntax = "proto3";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5; int32 kind = 6;
    fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8; repeated KeyValue attributes = 9; Status status = 15;
  }
  message Status { int32 code = 3; }
  message KeyValue { string key = 1; Value value = 2; }
  message Value { oneof kind { string text = 1; bool flag = 2; int64 whole = 3; double real = 4; List list = 5; } }
  message List { repeated Value values = 1; }`)
  .root.lookupType("Request");

type Message = protobufjs.ReflectedMessage;

const plain = ({ kind, text, whole, list }: Message): unknown =>
  kind === "list" ? list.values.map(plain) : kind === "whole" ? whole.toNumber() : text;
const byKey = (pairs: Message[]): Map<string, unknown> => new Map(pairs.map(({ key, value }) => [key, plain(value)]));

function rowOf(span: Message, service: unknown): object {
  const attributes = byKey(span.attributes);
  const own = (name: string): unknown => attributes.get(`prunewatch.${name}`) ?? null;
  const start = span.startTimeUnixNano.toNumber() / 1e6;
  const shape = (): string => String(attributes.get("db.query.text")).replace(/'[^']*'|\b\d+\b/g, "?");
  return {
    trace_id: span.traceId.toString("hex"),
    span_id: span.spanId.toString("hex"),
    parent_span_id: span.parentSpanId.toString("hex"),
    started_at: new Date(start),
    duration_ms: span.endTimeUnixNano.toNumber() / 1e6 - start,
    failed: span.status?.code === 2,
    service,
    system: attributes.get("db.system.name"),
    source: own("source"),
    table_name: attributes.get("db.collection.name") ?? null,
    query_hash: own("query.hash") ?? hash("sha256", shape()).slice(0, 16),
    snapshot: own("snapshot"),
    layout_version: own("layout.version"),
    groups_considered: own("groups.considered"),
    groups_read: own("groups.read"),
    bytes_opened: own("bytes.opened"),
    columns: own("columns"),
    columns_used: own("columns.used"),
    rows_scanned: own("rows.scanned"),
    rows_surviving: own("rows.surviving"),
    rows_returned: attributes.get("db.response.returned_rows"),
    checksum: own("result.checksum"),
    engine_version: own("engine.version"),
    cache_policy: own("cache.policy"),
  };
}

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const db = new Kysely<Record<string, object>>({ dialect: new PostgresDialect({ pool }) });

const server = createServer(async (request, response) => {
  const { resourceSpans }: Message = Request.decode(Buffer.concat(await request.toArray()));
  const rows = resourceSpans.flatMap(({ resource, scopeSpans }: Message) => {
    const service = byKey(resource.attributes).get("service.name");
    return scopeSpans.flatMap(({ spans }: Message) => spans.map((span: Message) => rowOf(span, service)));
  });
  await db.insertInto("prunewatch.spans").values(rows).execute();
  response.end();
}).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
