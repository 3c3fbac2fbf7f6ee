import { Inconclusive, type Outcome } from "../../core/verdict.js";
import { claimSamples, type Sample } from "../../store/queue.js";
import { recordVerdicts } from "../../store/record-verdicts.js";
import type { Store } from "../../store/schema.js";

export const LEASE_SECONDS = 15;
const AT_ONCE = 500;

/** Settles samples that cannot be replayed, or whose source this reconciler lacks. True if there may be more. */
export async function settleWithoutRerun(store: Store, source: string): Promise<boolean> {
  const samples = await claimSamples(store, { source, limit: AT_ONCE, leaseSeconds: LEASE_SECONDS });
  await recordVerdicts(
    store,
    samples.map((sample) => ({ sample, outcome: whyNot(sample) })),
  );
  return samples.length === AT_ONCE;
}

function whyNot({ obstacle, source }: Sample): Outcome {
  const { reason, detail } = obstacle ?? {
    reason: "no_source",
    detail: `The reconciler's configuration has no source named ${source}.`,
  };
  return new Inconclusive(reason, detail).toOutcome();
}
