import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_PORT } from "../../core/attributes.js";
import { count } from "../../core/format.js";
import type { Log } from "../../core/log.js";
import { DEFAULT_RETENTION } from "../../core/retention.js";
import { DEFAULT_COOLDOWN_SECONDS } from "../../core/sampling.js";
import { DEFAULT_BUDGET, type Source } from "../../core/source.js";
import { tableFiles } from "../../metadata/files/table-files.js";
import { footerFacts } from "../../metadata/parquet/footer-facts.js";
import type { Store } from "../../store/schema.js";
import { readVerifiedSpans, type VerifiedSpan } from "../../store/verified-spans.js";
import type { Config } from "../config/config.js";
import { parseOption } from "../config/option.js";
import { port } from "../config/schema.js";
import { playBackfills, tellBackfills, writeOrders } from "../demo/backfills.js";
import { writeSales, writeTrips } from "../demo/data.js";
import { eventTables, tellFourOrders, tryFourOrders } from "../demo/four-orders.js";
import { type Played, tellStory } from "../demo/story.js";
import { runTraffic } from "../demo/traffic.js";
import { runWorkload, SOURCE, type Step } from "../demo/workload.js";
import { ExitCode } from "../exit-code.js";
import { print } from "../output.js";
import { type Service, startService } from "../service/service.js";
import { stopSignal } from "../service/stop-signal.js";

const VERDICT_WAIT_MS = 60_000;

const log: Log = { info() {}, warn() {}, error: (fields, message) => console.error(message, fields) };

/** The store is always a scratch one, so that a planted fault can never page anybody. */
export async function demo(options: { once?: boolean; port?: string }): Promise<number> {
  const listenOn = parseOption("--port", options.port, port) ?? (options.once ? 0 : DEFAULT_PORT);
  const folder = mkdtempSync(join(tmpdir(), "prunewatch-demo-"));
  const stopped = stopSignal();
  let service: Service | undefined;
  try {
    console.error("Starting a scratch Postgres, and writing Parquet files…\n");
    const orders = await tryFourOrders(join(folder, "data"), folder);
    writeOrders(join(folder, "data", "orders"));
    service = await startService(configFor(folder, listenOn), { folder: join(folder, "store") }, log);
    const played = await play(join(folder, "data"), service);
    print(tellStory(played, tellFourOrders(orders)));
    const caught = [...played.values()].every(
      ({ layoutVersion, span }) => span.verdict === (layoutVersion === "narrowed" ? "mismatch" : "match"),
    );
    if (!caught) throw new Error("The demo did not reach the verdicts that it should have.");
    print(["", ...tellBackfills(await playBackfills(join(folder, "data", "orders"), service.url))]);
    if (!options.once) {
      const stop = new AbortController();
      stopped.then(() => stop.abort());
      const serving = `The console is at ${service.url} until Ctrl-C. The files are in ${join(folder, "data")}.`;
      await runTraffic(join(folder, "data"), service.url, stop.signal, () => print(["", serving]));
    }
    return ExitCode.ok;
  } finally {
    await service?.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

function configFor(folder: string, port: number): Config {
  const roots = [join(folder, "data")];
  const tables = { ...eventTables(join(folder, "data")), orders: { path: join(folder, "data", "orders") } };
  const source: Source = { name: SOURCE, engine: "duckdb", tables, roots, budget: DEFAULT_BUDGET };
  const sampling = { rate: 1, cooldownSeconds: DEFAULT_COOLDOWN_SECONDS };
  const backfills = { signingKey: join(folder, "signing-key.pem") };
  return {
    sources: new Map([[SOURCE, source]]),
    sampling,
    retention: DEFAULT_RETENTION,
    backfills,
    host: "127.0.0.1",
    port,
    tokens: [],
  };
}

async function play(folder: string, { url, store }: Service): Promise<Map<Step, Played>> {
  writeSales(folder);
  writeTrips(folder);
  // On a busy machine the client would give up on the footers, and the story would lack its totals.
  (await tableFiles(join(folder, "trips"))).forEach(footerFacts);
  const answers = await runWorkload(folder, url);
  const spans = await awaitVerdicts(store, answers.size);
  return new Map(
    [...answers].map(([step, answer], index) => [step, { ...step, answer, span: spans[index] as VerifiedSpan }]),
  );
}

async function awaitVerdicts(store: Store, expected: number): Promise<VerifiedSpan[]> {
  const deadline = Date.now() + VERDICT_WAIT_MS;
  for (;;) {
    const spans = await readVerifiedSpans(store);
    if (spans.length >= expected) return spans;
    if (Date.now() > deadline) throw new Error(`Only ${count(spans.length, "verdict")} of ${expected} came in time.`);
    await sleep(50);
  }
}
