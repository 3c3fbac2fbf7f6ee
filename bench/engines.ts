import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../dist/cli/config/config.js";
import type { Source } from "../dist/core/source.js";
import { RerunProcess } from "../dist/reconciler/rerun-process.js";
import { clickhouse } from "./engines/clickhouse.js";
import type { Contender } from "./engines/contender.js";
import { duckdbFile } from "./engines/duckdb-file.js";
import { postgres } from "./engines/postgres.js";
import { pyarrow } from "./engines/pyarrow.js";
import { trino } from "./engines/trino.js";
import { type Benchmark, type Figure, race } from "./measure.js";

const CONTENDERS: Record<string, (scratch: string) => Promise<Contender>> = {
  duckdb_file: duckdbFile,
  postgres,
  clickhouse,
  pyarrow,
  trino,
};
const TARGET = 1.2;

/** A check in the service's standing process, beside the same two queries sent bare. */
export const enginesBenchmark: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const [name, start] of Object.entries(CONTENDERS)) {
    const contender = await start(scratch).catch((error) =>
      console.error(`check_${name} is left out: ${error.message}`),
    );
    if (!contender) continue;
    const file = join(scratch, "prunewatch.yaml");
    writeFileSync(file, JSON.stringify({ sources: { bench: { ...contender.source, budget: { time: "5m" } } } }));
    const source = loadConfig(file).sources.get("bench") as Source;
    const reruns = new RerunProcess();
    const check = async (): Promise<void> => {
      const { verdict, detail } = await reruns.verify({ source, replay: { sql: contender.sql } });
      if (verdict !== "match") throw new Error(`The check on ${name} is no match: ${detail}`);
    };
    try {
      const times = await race(7, { bare: contender.bare, check });
      const ratio = times.check / times.bare;
      const measured = { two_queries_ms: times.bare, check_ms: times.check };
      figures.push({ name: `check_${name}`, measured, ratio, target: `at most ${TARGET}x`, met: ratio <= TARGET });
    } finally {
      reruns.close();
      await contender.stop();
    }
  }
  return figures;
};
