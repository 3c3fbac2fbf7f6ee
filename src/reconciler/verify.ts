import { messageOf } from "../core/errors.js";
import type { Reported } from "../core/replay.js";
import { redact } from "../core/secret.js";
import { Inconclusive, type Outcome, outcome } from "../core/verdict.js";
import {
  EngineFailure,
  type Explanation,
  type Rerun,
  type RerunRequest,
  type SharingRequest,
} from "../engines/engine.js";
import { ENGINES } from "../engines/registry.js";
import { Judge } from "./judge/judge.js";
import { Runner } from "./judge/runner.js";

const CHANGED = new Inconclusive("data_changed", "The data was rewritten or removed during the rerun.");
const UNEXPLAINED: Explanation = { cause: "unknown", findings: [], hazards: [] };

export interface Verification extends Pick<RerunRequest, "source" | "replay" | "insists" | "shared"> {
  reported?: Reported;
}

/**
 * Reruns one query and says whether pruning changed its answer, and why. It has no time limit: see `RerunProcess`.
 * `settleFor` gets what stands if the search for the cause never ends.
 */
export async function verify(
  verification: Verification,
  scratch: string,
  settleFor?: (outcome: Outcome) => void,
): Promise<Outcome> {
  const { url, replicaUrl } = verification.source;
  const withoutSecrets = (decided: Outcome): Outcome => ({
    ...decided,
    engine_message: decided.engine_message && redact(redact(decided.engine_message, url), replicaUrl),
  });
  return withoutSecrets(await rerunAndJudge(verification, scratch, (interim) => settleFor?.(withoutSecrets(interim))));
}

async function rerunAndJudge(
  { source, replay, insists, shared, reported = {} }: Verification,
  scratch: string,
  settleFor: (outcome: Outcome) => void,
): Promise<Outcome> {
  let rerun: Rerun;
  try {
    const engine = await ENGINES[source.engine].load();
    rerun = await engine.open({ source, replay, insists, shared, snapshot: reported.snapshot, scratch });
  } catch (error) {
    return undecided(error);
  }
  try {
    let runner: Runner;
    const judge = (): Promise<Outcome> => {
      runner = new Runner(rerun, source.budget.rows);
      return new Judge(rerun, runner, reported).decide().then(outcome, undecided);
    };
    let judged = await judge();
    const differs = judged.verdict === "mismatch" || judged.reason === "nondeterministic";
    if (differs && rerun.holdStill && !(await rerun.freedom()).unsettled && (await rerun.holdStill()))
      judged = await judge();
    const withRuns = (decided: Outcome): Outcome => ({
      ...decided,
      pruned: runner.summary("pruned"),
      reference: runner.summary("reference"),
      snapshot: rerun.snapshot,
      engine_version: rerun.engineVersion,
      settings: rerun.settings,
    });
    if (!judged.outage && (await rerun.dataChanged())) return withRuns(undecided(CHANGED));
    if (judged.verdict === "match") return withRuns(await qualified(judged, rerun));
    if (judged.verdict !== "mismatch" || shared) return withRuns(judged);

    // A pushed-down filter can fail on sound data too, by casting a row that a join would have dropped.
    const failure = judged.engine_message === null ? undefined : undecided(new EngineFailure(judged.engine_message));
    settleFor(withRuns(failure ?? judged));
    const { culprit, ...explained } = await rerun.findCause().catch(() => UNEXPLAINED);
    if (failure && explained.cause !== "metadata") return withRuns(failure);
    return withRuns({
      ...judged,
      ...explained,
      detail: culprit ? `${judged.detail} ${culprit}` : judged.detail,
      cause: judged.cause === "unreproduced" ? judged.cause : explained.cause,
    });
  } catch (error) {
    return undecided(error);
  } finally {
    await rerun.close();
  }
}

export async function share(request: SharingRequest): Promise<boolean> {
  return (await (await ENGINES[request.source.engine].load()).share?.(request)) ?? false;
}

/** Both sides agree on a wrong answer if they believe the same false claim. */
async function qualified(match: Outcome, rerun: Rerun): Promise<Outcome> {
  const { cause = "reader", findings = [] } = (await rerun.checkBlindSpots?.()) ?? {};
  if (cause === "reader") return rerun.caveat ? { ...match, detail: `${match.detail} ${rerun.caveat}` } : match;
  const state = cause === "metadata" ? "is false" : "could not be checked";
  const detail = `Both sides agree, but even the reference skips data on the word of a claim that ${state}.`;
  return { ...undecided(new Inconclusive("reference_pruned", detail)), findings };
}

function undecided(error: unknown): Outcome {
  if (error instanceof Inconclusive) return error.toOutcome();
  return new Inconclusive("engine_error", "The rerun could not be made.", messageOf(error)).toOutcome();
}
