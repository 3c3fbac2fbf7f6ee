import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { EngineName } from "../../core/source.js";
import type { Outcome, Verdict } from "../../core/verdict.js";
import { RerunProcess } from "../../reconciler/rerun-process.js";
import type { Planter, Trial } from "./plant/planter.js";

/** An engine is missing here if a fault cannot be planted for it without writing to the user's server. */
const PLANTERS: Partial<Record<EngineName, () => Promise<Planter>>> = {
  duckdb: () => import("./plant/duckdb.js"),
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

export function canDrill(engine: EngineName): boolean {
  return engine in PLANTERS;
}

/** Sends planted faults through the same process, guard and judge as a sample. Nothing of it is stored. */
export async function drillEngine(engine: EngineName): Promise<EngineResult> {
  const planter = (await PLANTERS[engine]?.()) as Planter;
  const folder = await mkdtemp(join(tmpdir(), "prunewatch-drill-"));
  const reruns = new RerunProcess();
  try {
    const { source, trials } = await planter.plant(folder);
    const result: EngineResult = { engine, version: null, trials: [] };
    for (const trial of trials) {
      const outcome = await reruns.verify({ source, replay: { sql: trial.sql } });
      result.version ??= outcome.engine_version;
      result.trials.push(judgeTrial(trial, outcome));
    }
    return result;
  } finally {
    reruns.close();
    await rm(folder, { recursive: true, force: true });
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
