import { withoutValues } from "../../core/finding.js";
import type { Source } from "../../core/source.js";
import type { Outcome } from "../../core/verdict.js";
import { addMismatch, clearAwaitedQueries, restoreReplay } from "../../store/incidents/failed-queries.js";
import { type Evidence, raiseIncident } from "../../store/incidents/raise.js";
import { hasUnresolved } from "../../store/incidents/resolve.js";
import type { Sample } from "../../store/queue.js";
import type { Decision } from "../../store/record-verdicts.js";
import type { Store } from "../../store/schema.js";
import { keyOfFile } from "../audit/unit.js";
import { bySubject } from "./subject.js";

/** Runs in the verdicts' own transaction, so that no mismatch is ever without its incident. */
export async function applyVerdicts(transaction: Store, source: Source, decisions: Decision[]): Promise<void> {
  const hasMismatch = decisions.some(({ outcome }) => outcome.verdict === "mismatch");
  if (!hasMismatch && !(await hasUnresolved(transaction, source.name))) return;
  for (const { sample, outcome } of decisions) await applyVerdict(transaction, source, sample, outcome);
}

async function applyVerdict(transaction: Store, source: Source, sample: Sample, outcome: Outcome): Promise<void> {
  if (outcome.verdict !== "inconclusive") await restoreReplay(transaction, sample);
  if (outcome.verdict === "match" && outcome.basis === "reported") await clearAwaitedQueries(transaction, sample);
  if (outcome.cause === null) return;
  for (const evidence of evidenceOf(sample, outcome)) {
    const id = await raiseIncident(transaction, { ...evidence, source, cause: outcome.cause, severity: "page" });
    await addMismatch(transaction, id, sample);
  }
}

/** A false claim is the fault of the table that holds the file, which in a join need not be the span's. */
function evidenceOf({ table }: Sample, outcome: Outcome): Pick<Evidence, "subject" | "table" | "files" | "findings">[] {
  const groups = outcome.cause === "metadata" ? bySubject(outcome.flawed_files) : [];
  if (groups.length === 0)
    return [
      {
        subject: table ?? "(unknown)",
        files: [],
        findings: [...outcome.findings, ...outcome.hazards].map(withoutValues),
      },
    ];
  return groups.map(([subject, files]) => ({
    subject,
    table: files[0]?.table ?? (groups.length === 1 ? table : undefined),
    files: files.map(({ version, path, findings }) => ({
      key: keyOfFile(version),
      path,
      findings: findings.map(withoutValues),
      values: findings,
    })),
  }));
}
