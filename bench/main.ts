// Usage: npm run bench [-- [--json] NAME...]
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { auditBenchmark } from "./audit.js";
import { backfillBenchmark } from "./backfill.js";
import { checksumBenchmark } from "./checksum.js";
import { clientBenchmark } from "./client.js";
import { dashboardsBenchmark } from "./dashboards.js";
import { enginesBenchmark } from "./engines.js";
import { ingestBenchmark } from "./ingest/ingest.js";
import { layoutBenchmark } from "./layout.js";
import type { Benchmark, Figure } from "./measure.js";
import { rerunsBenchmark } from "./reruns.js";
import { s3Benchmark } from "./s3.js";
import { serviceBenchmark } from "./service.js";

const BENCHMARKS: Record<string, Benchmark> = {
  client: clientBenchmark,
  checksum: checksumBenchmark,
  audit: auditBenchmark,
  s3: s3Benchmark,
  layout: layoutBenchmark,
  ingest: ingestBenchmark,
  service: serviceBenchmark,
  reruns: rerunsBenchmark,
  dashboards: dashboardsBenchmark,
  backfill: backfillBenchmark,
  engines: enginesBenchmark,
};

const { values, positionals } = parseArgs({ allowPositionals: true, options: { json: { type: "boolean" } } });
const show = (value: number): string => Number(value.toPrecision(3)).toLocaleString("en-US");

function describe({ name, measured, ratio, target, met }: Figure): string {
  const absolute = Object.entries(measured).map(([unit, value]) => `${unit} ${show(value)}`);
  const verdict = target ? `  [${target}${met === undefined ? "" : met ? ": met" : ": MISSED"}]` : "";
  return `${name.padEnd(36)}${(ratio ? `${ratio.toFixed(2)}x` : "").padStart(7)}  ${absolute.join(", ")}${verdict}`;
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`;
const print = values.json ? console.error : console.log;
const figures: Figure[] = [];
print(machine);
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`The benchmarks are ${Object.keys(BENCHMARKS).join(", ")}, not ${name}.`);
  const scratch = mkdtempSync(join(tmpdir(), "prunewatch-bench-"));
  for (const figure of await benchmark(scratch).finally(() => rmSync(scratch, { recursive: true }))) {
    figures.push(figure);
    print(describe(figure));
  }
}
const ratios = Object.fromEntries(figures.flatMap(({ name, ratio }) => (ratio ? [[name, ratio]] : [])));
if (values.json) console.log(JSON.stringify({ machine, ratios, figures }, null, 2));
