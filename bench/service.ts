import { randomBytes } from "node:crypto";
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBConnection } from "@duckdb/node-api";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { tracing } from "@opentelemetry/sdk-node";
import { type Service, startService } from "../dist/cli/service/service.js";
import { DEFAULT_RETENTION } from "../dist/core/retention.js";
import { DEFAULT_BUDGET, type Source } from "../dist/core/source.js";
import type { Benchmark, Figure } from "./measure.js";

const FILES = 1000;
const RERUNS = 100;

const quiet = { info() {}, warn() {}, error: console.error };

/** The service on its embedded store, in this process. */
export const serviceBenchmark: Benchmark = async (scratch) => {
  const [table, original] = [join(scratch, "table"), join(scratch, "original.parquet")];
  await (await DuckDBConnection.create()).run(
    `COPY (SELECT range AS id, hash(range) AS v FROM range(10000)) TO '${original}'`,
  );
  mkdirSync(table);
  for (let file = 0; file < FILES; file++) copyFileSync(original, join(table, `${file}.parquet`));
  const tables = { many: { path: table }, one: { path: join(table, "0.parquet") } };
  const source: Source = { name: "lake", engine: "duckdb", tables, roots: [], budget: DEFAULT_BUDGET };
  const sampling = { rate: 0, cooldownSeconds: 3600 };
  const config = {
    sources: new Map([["lake", source]]),
    sampling,
    retention: DEFAULT_RETENTION,
    host: "127.0.0.1",
    port: 0,
    tokens: [],
  };
  const service = await startService(config, { folder: join(scratch, "store") }, quiet);
  try {
    const change = (): void => copyFileSync(original, join(table, "500.parquet"));
    return [await auditAfter(service, change), await reruns(service)];
  } finally {
    await service.stop();
  }
};

async function millisecondsUntil(isDone: () => Promise<boolean>): Promise<number> {
  const start = performance.now();
  while (!(await isDone())) await sleep(25);
  return performance.now() - start;
}

async function auditAfter({ store }: Service, change: () => void): Promise<Figure> {
  const audits = (): Promise<{ path: string }[]> =>
    store.selectFrom("prunewatch.file_audits").select("path").orderBy("id").execute();
  const first_audit_ms = await millisecondsUntil(async () => (await audits()).length >= FILES);
  change();
  const noticed_ms = await millisecondsUntil(async () => (await audits()).length > FILES);
  await sleep(2500);
  const later = (await audits()).slice(FILES);
  const measured = { first_audit_ms, noticed_ms, files_read: later.length };
  return {
    name: "service_1_of_1000_files_changed",
    measured,
    target: "reads that file alone",
    met: later.length === 1,
  };
}

function request(texts: string[]): Uint8Array | undefined {
  const exporter = new tracing.InMemorySpanExporter();
  const tracer = new tracing.BasicTracerProvider({
    spanProcessors: [new tracing.SimpleSpanProcessor(exporter)],
  }).getTracer("bench");
  for (const text of texts) {
    const counters = {
      "prunewatch.groups.considered": 18,
      "prunewatch.groups.read": 1,
      "prunewatch.bytes.opened": 107_000,
    };
    const attributes = {
      "db.query.text": text,
      "prunewatch.result.checksum": `v1:${randomBytes(16).toString("hex")}`,
      ...counters,
    };
    tracer.startSpan("query", { attributes }).end();
  }
  return ProtobufTraceSerializer.serializeRequest(exporter.getFinishedSpans());
}

async function send(url: string, body: Uint8Array | undefined): Promise<void> {
  const response = await fetch(`${url}/v1/traces`, {
    method: "POST",
    body,
    headers: { "Content-Type": "application/x-protobuf" },
  });
  if (!response.ok) throw new Error(`The collector answered ${response.status}.`);
}

async function reruns({ url, store }: Service): Promise<Figure> {
  await send(
    url,
    request(Array.from({ length: RERUNS }, (_, n) => `SELECT max(v) AS shape_${n} FROM one WHERE id > ${n}`)),
  );
  const matches = store.selectFrom("prunewatch.verdicts").select("sample_id").where("verdict", "=", "match");
  const elapsed = await millisecondsUntil(async () => (await matches.execute()).length === RERUNS);
  return { name: "service_small_reruns", measured: { ms_each: elapsed / RERUNS } };
}
