import { messageOf } from "../core/errors.js";
import type { Reported } from "../core/replay.js";
import { Inconclusive, type Outcome, outcome } from "../core/verdict.js";
import type { Rerun, RerunRequest } from "../engines/engine.js";
import { ENGINES } from "../engines/registry.js";
import { Judge } from "./judge/judge.js";
import { Runner } from "./judge/runner.js";

export interface Verification extends Pick<RerunRequest, "source" | "replay"> {
  reported?: Reported;
}

/** Reruns one query and says whether pruning changed its answer. It has no time limit: see `RerunProcess`. */
export async function verify({ source, replay, reported = {} }: Verification, scratch: string): Promise<Outcome> {
  let rerun: Rerun;
  try {
    const engine = await ENGINES[source.engine].load();
    rerun = await engine.open({ source, replay, snapshot: reported.snapshot, scratch });
  } catch (error) {
    return undecided(error);
  }
  try {
    const runner = new Runner(rerun, source.budget.rows);
    const judged = await new Judge(rerun, runner, reported).decide().then(outcome, undecided);
    const changed = new Inconclusive("data_changed", "A file was rewritten or removed during the rerun.");
    return {
      ...(rerun.dataChanged() ? changed.toOutcome() : judged),
      pruned: runner.summary("pruned"),
      reference: runner.summary("reference"),
      snapshot: rerun.snapshot,
      engine_version: rerun.engineVersion,
      settings: rerun.settings,
    };
  } finally {
    rerun.close();
  }
}

function undecided(error: unknown): Outcome {
  if (error instanceof Inconclusive) return error.toOutcome();
  return new Inconclusive("engine_error", "The rerun could not be made.", messageOf(error)).toOutcome();
}
