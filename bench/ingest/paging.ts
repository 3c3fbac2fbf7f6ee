import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../../test/support/cli.js";
import { jsonSpan, sendSpans } from "../../test/support/otlp.js";
import { raiseMinimum, writeNumbers, writeQuery } from "../../test/support/parquet.js";
import { listenOnLoopback } from "../../test/support/ports.js";
import { startPostgres } from "../../test/support/postgres-server.js";
import type { Figure } from "../measure.js";
import { post } from "./senders.js";
import { BATCH, COLUMNS, requests, TABLES } from "./traffic.js";

const SECONDS = 20;
const PLANTED_AT_SECONDS = [6, 10, 14];
const TARGET_MS = 5000;

/** The whole service with default budgets, under a steady load whose samples are rerun on real tables. */
export async function pagingUnderLoad(scratch: string, spansPerSecond: number): Promise<Figure> {
  const webhook = createServer(async (request, response) => {
    const notice = JSON.parse(await text(request));
    webhook.emit(`${notice.metadata.event_payload.alert} ${/faulty_\d+/.exec(notice.text)}`);
    response.end();
  });
  const faulty = PLANTED_AT_SECONDS.map((second) => `faulty_${second}`);
  for (const table of faulty) writeNumbers(join(scratch, table, "0.parquet"), raiseMinimum);
  const columns = COLUMNS.map((name) => (name === "occurred_at" ? `DATE '2026-06-01' AS ${name}` : `range AS ${name}`));
  for (const table of TABLES)
    await writeQuery(join(scratch, table, "0.parquet"), `SELECT ${columns} FROM range(1000000)`);
  const config = join(scratch, "paging.yaml");
  const tables = Object.fromEntries([...TABLES, ...faulty].map((table) => [table, table]));
  const alerts = { webhook: `http://127.0.0.1:${await listenOnLoopback(webhook)}` };
  writeFileSync(config, JSON.stringify({ sources: { lake: { engine: "duckdb", tables } }, alerts }));
  const bodies = requests({ spans: SECONDS * spansPerSecond, folder: scratch });
  const postgres = await startPostgres();
  const { url, stop } = await serve(postgres, "--config", config);

  const timeToPage = async (table: string, index: number): Promise<number> => {
    await sleep(1000 * (PLANTED_AT_SECONDS[index] ?? 0));
    const paged = once(webhook, `mismatch ${table}`, { signal: AbortSignal.timeout(120_000) });
    const sentAt = performance.now();
    await sendSpans(url, [jsonSpan({ "db.system.name": "duckdb", "db.query.text": `FROM ${table} WHERE v = 1000` })]);
    await paged;
    return performance.now() - sentAt;
  };
  const load = async (): Promise<number> => {
    const start = performance.now();
    await Promise.all(
      bodies.map((body, at) => sleep((1000 * at * BATCH) / spansPerSecond).then(() => post(url, body))),
    );
    return (1000 * bodies.length * BATCH) / (performance.now() - start);
  };
  try {
    const [spans_per_s, ...times] = await Promise.all([load(), ...faulty.map(timeToPage)]);
    const [quickest_ms, slowest_ms] = [Math.min(...times), Math.max(...times)];
    const measured = { spans_per_s, quickest_ms, slowest_ms };
    return { name: "span_to_webhook", measured, target: "within 5 s", met: slowest_ms <= TARGET_MS };
  } finally {
    await stop();
    postgres.remove();
    webhook.close();
  }
}
