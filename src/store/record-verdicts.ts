import { withoutValues } from "../core/finding.js";
import { storable } from "../core/text.js";
import type { Outcome } from "../core/verdict.js";
import { heldBy, type Sample } from "./queue.js";
import type { Store } from "./schema.js";

export interface Decision {
  sample: Sample;
  outcome: Outcome;
}

const json = (value: object | null): string | null => value && JSON.stringify(value);

/** Gives those that it recorded. Nothing is written where the lease was lost, so a sample gets exactly one verdict. */
export async function recordVerdicts(
  store: Store,
  decisions: Decision[],
  alongside?: (transaction: Store, recorded: Decision[]) => Promise<void>,
): Promise<Decision[]> {
  if (decisions.length === 0) return [];
  return store.transaction().execute(async (transaction) => {
    const held = await transaction
      .deleteFrom("prunewatch.queue")
      .where(heldBy(decisions.map(({ sample }) => sample)))
      .returning("sample_id")
      .execute();
    const ids = new Set(held.map(({ sample_id }) => sample_id));
    const recorded = decisions.filter(({ sample }) => ids.has(sample.sampleId));
    if (recorded.length === 0) return [];
    await transaction.insertInto("prunewatch.verdicts").values(recorded.map(verdictRow)).execute();
    const evidence = recorded.filter(hasEvidence).map(evidenceRow);
    if (evidence.length > 0) await transaction.insertInto("prunewatch_private.evidence").values(evidence).execute();
    await alongside?.(transaction, recorded);
    return recorded;
  });
}

function verdictRow({ sample, outcome }: Decision) {
  const { verdict, basis, reason, cause, tolerance, snapshot, engine_version } = outcome;
  return {
    sample_id: sample.sampleId,
    ...{ verdict, basis, reason, cause, tolerance, snapshot, engine_version },
    detail: storable(outcome.detail),
    findings: json([...outcome.findings, ...outcome.hazards].map(withoutValues)),
    settings: json(outcome.settings),
    pruned: json(outcome.pruned),
    reference: json(outcome.reference),
  };
}

function hasEvidence({ outcome }: Decision): boolean {
  return outcome.verdict === "mismatch" || Boolean(outcome.engine_message) || outcome.findings.length > 0;
}

function evidenceRow({ sample, outcome }: Decision) {
  return {
    sample_id: sample.sampleId,
    findings: json(outcome.findings),
    hazards: json(outcome.hazards),
    missing_rows: json(outcome.missing_rows),
    extra_rows: json(outcome.extra_rows),
    engine_message: outcome.engine_message && storable(outcome.engine_message),
  };
}
