import { hash, randomBytes, randomInt } from "node:crypto";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resources, type tracing } from "@opentelemetry/sdk-node";

export const TABLES = Array.from({ length: 10 }, (_, n) => `events_${n}`);

export const BATCH = 512;
export const COLUMNS = [
  "tenant_id",
  "occurred_at",
  "country",
  "amount_cents",
  "status",
  "session_id",
  "device",
  "campaign",
];
const SHAPES = 200;
const resource = resources.resourceFromAttributes({ "service.name": "reports", "host.name": "app-1" });
const instrumentationScope = { name: "bench" };

const hex = (bytes: number): string => randomBytes(bytes).toString("hex");

/** `stockShare` of the spans have literals in their text and little else. The rest are as the client sends them. */
function attributes(at: number, stockShare: number, folder: string): object {
  const shape = randomInt(SHAPES);
  const table = TABLES[shape % TABLES.length];
  const columns = COLUMNS.filter((_, bit) => (shape + 1) & (1 << bit));
  const textWith = (tenant: unknown, day: string): string =>
    `select ${columns.join(", ")} from ${table} where tenant_id = ${tenant} and occurred_at >= ${day} order by occurred_at`;
  const sql = textWith(randomInt(1e6), `'2026-0${randomInt(1, 10)}-1${randomInt(10)}'`);
  const common = { "db.system.name": "duckdb", "db.response.returned_rows": randomInt(5000) };
  if (Math.random() < stockShare) return { ...common, "db.query.text": sql, "server.address": "lake-1" };
  const groups = randomInt(1, 40);
  return {
    ...common,
    "db.query.text": textWith("?", "?"),
    "db.collection.name": table,
    "prunewatch.source": "lake",
    "prunewatch.query.hash": hash("sha256", `${shape}`).slice(0, 16),
    "prunewatch.query.replay": JSON.stringify({ sql, parameters: [], context: { settings: { TimeZone: "UTC" } } }),
    "prunewatch.snapshot": hash("sha256", `${table} ${Math.floor(at / 5000)}`).slice(0, 32),
    "prunewatch.snapshot.paths": [`${folder}/${table}/**/*.parquet`],
    "prunewatch.layout.version": "by-tenant",
    "prunewatch.groups.considered": 820,
    "prunewatch.groups.read": groups,
    "prunewatch.bytes.opened": groups * randomInt(50_000, 900_000),
    "prunewatch.columns": columns,
    "prunewatch.columns.used": [...new Set([...columns, "tenant_id", "occurred_at"])],
    "prunewatch.rows.scanned": groups * 122_880,
    "prunewatch.rows.surviving": [randomInt(5000)],
    "prunewatch.result.checksum": `v1:${hex(16)}`,
    "prunewatch.engine.version": "v2.0.0",
    "prunewatch.cache.policy": "none",
  };
}

function span(at: number, stockShare: number, folder: string): tracing.ReadableSpan {
  const context = { traceId: hex(16), spanId: hex(8), traceFlags: 1 };
  const startTime = [Math.floor(at / 1000), Math.floor((at % 1000) * 1e6)];
  return {
    name: "SELECT events",
    kind: 2,
    spanContext: () => context,
    parentSpanContext: { ...context, spanId: hex(8) },
    startTime,
    endTime: [Number(startTime[0]) + 1, randomInt(1e9)],
    status: { code: 0 },
    attributes: attributes(at, stockShare, folder),
    events: [],
    links: [],
    resource,
    instrumentationScope,
  } as unknown as tracing.ReadableSpan;
}

export interface Traffic {
  spans: number;
  batch?: number;
  stockShare?: number;
  json?: boolean;
  /** Where the tables are. */
  folder?: string;
}

/** Requests as the official serialisers write them, of spans that start 0.1 ms apart and come a little out of order. */
export function requests({
  spans,
  batch = BATCH,
  stockShare = 0.25,
  json = false,
  folder = "/lake",
}: Traffic): Buffer[] {
  const serialiser = json ? JsonTraceSerializer : ProtobufTraceSerializer;
  const start = Date.now() - spans / 10 - 1000;
  return Array.from({ length: spans / batch }, (_, request) => {
    const some = Array.from({ length: batch }, (_, n) =>
      span(start + (request * batch + n) / 10 + randomInt(200), stockShare, folder),
    );
    return Buffer.from(serialiser.serializeRequest(some) ?? []);
  });
}
