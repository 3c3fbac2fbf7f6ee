import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { EngineName, Source } from "../../core/source.js";
import { Inconclusive, type Outcome, type Verdict } from "../../core/verdict.js";
import { RerunProcess } from "../../reconciler/rerun-process.js";
import type { Planted, Planter, Trial } from "./plant/planter.js";

const PLANTERS: Record<EngineName, () => Promise<Planter>> = {
  duckdb: () => import("./plant/duckdb.js"),
  postgres: () => import("./plant/postgres.js"),
  clickhouse: () => import("./plant/clickhouse.js"),
  pyarrow: () => import("./plant/pyarrow.js"),
  trino: () => import("./plant/trino.js"),
};

export interface TrialResult {
  fault: string | null;
  passed: boolean;
  verdict: Verdict;
  detail: string;
  true_rows: number;
  pruned_rows: number | null;
  reference_rows: number | null;
}

export interface EngineResult {
  engine: EngineName;
  version: string | null;
  trials: TrialResult[];
}

/**
 * Sends planted faults through the same process, guard and judge as a sample. Nothing of it is stored.
 * Undefined if the source's server does not let prunewatch make scratch objects.
 */
export async function drillEngine(configured: Source): Promise<EngineResult | undefined> {
  const { engine } = configured;
  const folder = await mkdtemp(join(tmpdir(), "prunewatch-drill-"));
  const reruns = new RerunProcess();
  let planted: Planted | undefined;
  try {
    planted = await (await PLANTERS[engine]()).plant(folder, configured);
    const result: EngineResult = { engine, version: null, trials: [] };
    for (const trial of planted.trials) {
      const outcome = await reruns.verify({ source: planted.source, replay: { sql: trial.sql } });
      if (outcome.reason === "refused") return undefined;
      result.version ??= outcome.engine_version;
      result.trials.push(judgeTrial(trial, outcome));
    }
    return result;
  } catch (error) {
    if (error instanceof Inconclusive) return undefined;
    throw error;
  } finally {
    reruns.close();
    await rm(folder, { recursive: true, force: true });
    await planted?.remove?.();
  }
}

/** A mismatch alone proves too little: the reference must also have the true answer. */
export function judgeTrial({ fault, rows }: Trial, { verdict, detail, pruned, reference }: Outcome): TrialResult {
  return {
    fault: fault ?? null,
    passed: verdict === (fault ? "mismatch" : "match") && reference?.rows === rows,
    verdict,
    detail,
    true_rows: rows,
    pruned_rows: pruned?.rows ?? null,
    reference_rows: reference?.rows ?? null,
  };
}
