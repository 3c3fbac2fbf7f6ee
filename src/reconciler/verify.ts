import { messageOf } from "../core/errors.js";
import type { Reported } from "../core/replay.js";
import type { Source } from "../core/source.js";
import { Inconclusive, type Outcome, outcome } from "../core/verdict.js";
import { EngineFailure, type Rerun, type RerunRequest, type Suspects } from "../engines/engine.js";
import { ENGINES } from "../engines/registry.js";
import { findCause } from "./find-cause.js";
import { Judge } from "./judge/judge.js";
import { Runner } from "./judge/runner.js";

const CHANGED = new Inconclusive("data_changed", "A file was rewritten or removed during the rerun.");

export interface Verification extends Pick<RerunRequest, "source" | "replay"> {
  reported?: Reported;
}

/**
 * Reruns one query and says whether pruning changed its answer, and why. It has no time limit: see `RerunProcess`.
 * `settleFor` gets what stands if the search for the cause never ends.
 */
export async function verify(
  { source, replay, reported = {} }: Verification,
  scratch: string,
  settleFor?: (outcome: Outcome) => void,
): Promise<Outcome> {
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
    const withRuns = (decided: Outcome): Outcome => ({
      ...decided,
      pruned: runner.summary("pruned"),
      reference: runner.summary("reference"),
      snapshot: rerun.snapshot,
      engine_version: rerun.engineVersion,
      settings: rerun.settings,
    });
    if (rerun.dataChanged()) return withRuns(undecided(CHANGED));
    if (judged.verdict === "match") return withRuns((await disproof(rerun.blindSpots(), source)) ?? judged);
    if (judged.verdict !== "mismatch") return withRuns(judged);

    // A pushed-down filter can fail on sound data too, by casting a row that a join would have dropped.
    const failure = judged.engine_message === null ? undefined : undecided(new EngineFailure(judged.engine_message));
    settleFor?.(withRuns(failure ?? judged));
    const explained = await findCause(rerun.suspects(), source);
    if (failure && explained.cause !== "metadata") return withRuns(failure);
    return withRuns({
      ...judged,
      ...explained,
      cause: judged.cause === "unreproduced" ? judged.cause : explained.cause,
    });
  } finally {
    rerun.close();
  }
}

/** Both sides agree on a wrong answer if they believe the same false claim. */
async function disproof(blindSpots: Suspects, source: Source): Promise<Outcome | undefined> {
  if (blindSpots.files.length === 0) return undefined;
  const { cause, findings } = await findCause(blindSpots, source);
  if (cause === "reader") return undefined;
  const state = cause === "metadata" ? "is false" : "could not be checked";
  const detail = `Both sides agree, but even the reference skips data on the word of a claim that ${state}.`;
  return { ...undecided(new Inconclusive("reference_pruned", detail)), findings };
}

function undecided(error: unknown): Outcome {
  if (error instanceof Inconclusive) return error.toOutcome();
  return new Inconclusive("engine_error", "The rerun could not be made.", messageOf(error)).toOutcome();
}
