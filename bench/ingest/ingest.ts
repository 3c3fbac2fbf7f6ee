import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { sql } from "kysely";
import pMap from "p-map";
import { protobuf } from "../../dist/collector/otlp/protobuf.js";
import { readSpan } from "../../dist/collector/read-span.js";
import { copyIn } from "../../dist/store/binary-copy.js";
import { openStore } from "../../dist/store/open.js";
import { SPAN_COLUMNS, SpanRows } from "../../dist/store/span-rows.js";
import { serve } from "../../test/support/cli.js";
import { startPostgres } from "../../test/support/postgres-server.js";
import { type Benchmark, type Figure, race } from "../measure.js";
import { pagingUnderLoad } from "./paging.js";
import { CONCURRENCY, callAll, postAll } from "./senders.js";
import { BATCH, requests, TABLES } from "./traffic.js";

const SPANS = 200 * BATCH;
const FEWER = SPANS / 4;
const SINGLES = 4096;
const ROUNDS = 3;

const perSecond = (spans: number, ms: number): number => (1000 * spans) / ms;

async function startPlainReceiver(url: string): Promise<{ url: string; stop(): void }> {
  const script = fileURLToPath(new URL("plain-receiver.ts", import.meta.url));
  const child = spawn(process.execPath, [...process.execArgv, script], {
    env: { ...process.env, DATABASE_URL: url },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [line] = await once(createInterface(child.stdout), "line");
  return { url: line, stop: () => child.kill() };
}

function readyRows(body: Buffer): Buffer {
  const rows = new SpanRows(BATCH);
  for (const span of protobuf.decode(body).flatMap((decode) => readSpan(decode()) ?? [])) rows.add(span);
  return rows.select(rows.distinct());
}

/** Each receiver is a process of its own, and shares the machine with Postgres and the sender. */
export const ingestBenchmark: Benchmark = async (scratch) => {
  const config = join(scratch, "prunewatch.yaml");
  const tables = Object.fromEntries(TABLES.map((table) => [table, `/lake/${table}`]));
  writeFileSync(config, JSON.stringify({ sources: { lake: { engine: "duckdb", tables } } }));
  const options = ["--config", config, "--only", "collector", "--grpc-port", "0"];
  const bodies = requests({ spans: SPANS });
  const figures = await onServer(bodies, options);
  const limit = figures[0]?.measured.spans_per_s ?? 0;
  return [
    ...figures,
    await embedded(bodies, join(scratch, "store"), options),
    await pagingUnderLoad(scratch, limit / 2),
  ];
};

async function onServer(bodies: Buffer[], options: string[]): Promise<Figure[]> {
  const postgres = await startPostgres();
  const ours = await serve(postgres, ...options);
  const plain = await startPlainReceiver(postgres.url);
  const store = await openStore(postgres);
  let expected = 0;
  const empty = async (): Promise<void> => {
    const { rows } = await sql<{ count: number }>`SELECT count(*) FROM prunewatch.spans`.execute(store);
    if (rows[0]?.count !== expected) throw new Error(`${rows[0]?.count} of ${expected} spans were stored.`);
    await sql`TRUNCATE prunewatch.spans, prunewatch.samples CASCADE; CHECKPOINT`.execute(store);
  };
  const storing = (spans: number, send: () => Promise<unknown>) => (): Promise<unknown> => {
    expected = spans;
    return send();
  };
  try {
    const rows = bodies.map(readyRows);
    const copy = (batch: Buffer): Promise<void> => copyIn(store, "prunewatch.spans", SPAN_COLUMNS, batch);
    const contenders = {
      ours: storing(SPANS, () => postAll(ours.url, bodies)),
      plain: storing(SPANS, () => postAll(plain.url, bodies)),
      copy: storing(SPANS, () => pMap(rows, copy, { concurrency: CONCURRENCY })),
    };
    const ms = await race(ROUNDS, contenders, empty);

    const zipped = bodies.map((body) => gzipSync(body));
    const stock = requests({ spans: SPANS, stockShare: 1 });
    const json = requests({ spans: FEWER, json: true });
    const singles = requests({ spans: SINGLES, batch: 1 });
    const ways = {
      grpc: [SPANS, () => callAll(ours.grpcUrl, bodies)],
      gzip: [SPANS, () => postAll(ours.url, zipped, { "Content-Encoding": "gzip" })],
      stock: [SPANS, () => postAll(ours.url, stock)],
      json: [FEWER, () => postAll(ours.url, json, { "Content-Type": "application/json" })],
      one_a_request: [SINGLES, () => postAll(ours.url, singles, {}, 64)],
    } satisfies Record<string, Parameters<typeof storing>>;
    const measured: Figure["measured"] = {};
    for (const [name, [spans, send]] of Object.entries(ways)) {
      measured[`${name}_spans_per_s`] = perSecond(spans, (await race(1, { ms: storing(spans, send) }, empty)).ms);
    }
    return [
      versus("plain", ms.ours, ms.plain, 3),
      versus("copy", ms.ours, ms.copy, 0.5),
      { name: "ingest_other_ways", measured },
    ];
  } finally {
    plain.stop();
    await Promise.all([ours.stop(), store.destroy()]);
    postgres.remove();
  }
}

function versus(baseline: string, oursMs: number, baselineMs: number, target: number): Figure {
  const ratio = baselineMs / oursMs;
  const measured = { spans_per_s: perSecond(SPANS, oursMs), [`${baseline}_spans_per_s`]: perSecond(SPANS, baselineMs) };
  return { name: `ingest_vs_${baseline}`, measured, ratio, target: `at least ${target}x`, met: ratio >= target };
}

async function embedded(bodies: Buffer[], folder: string, options: string[]): Promise<Figure> {
  const { url, stop } = await serve({ folder }, ...options);
  const half = bodies.length / 2;
  const send = (round: number): Promise<unknown> => postAll(url, bodies.slice(round * half, (round + 1) * half));
  const { ms } = await race(1, { ms: send }).finally(stop);
  return { name: "ingest_embedded", measured: { spans_per_s: perSecond(SPANS / 2, ms) } };
}
