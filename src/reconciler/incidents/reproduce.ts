import { withoutValues } from "../../core/finding.js";
import type { PublicFinding } from "../../core/incident.js";
import type { Source } from "../../core/source.js";
import { type Cause, Inconclusive, type Outcome } from "../../core/verdict.js";
import { readFailedQuery } from "../../store/incidents/failed-queries.js";
import { recheckIn } from "../../store/incidents/resolve.js";
import type { Store } from "../../store/schema.js";
import { RerunProcess } from "../rerun-process.js";

type ValueFields = "findings" | "hazards" | "flawed_files" | "missing_rows" | "extra_rows" | "engine_message";

/** A rerun's outcome without the query's literals, and without the rows and values that could give them away. */
export interface Reproduction extends Omit<Outcome, ValueFields> {
  query: string | null;
  findings: PublicFinding[];
}

/** Reruns the newest query of an incident on the data as it is now. */
export async function reproduce(store: Store, source: Source, id: number, cause: Cause): Promise<Reproduction> {
  const failed = await readFailedQuery(store, id);
  let outcome = new Inconclusive("not_replayable", "The replay text has been erased.").toOutcome();
  if (failed?.replay) {
    // What the application got is the fault itself here, and in every other case only a memory of it.
    const reported = cause === "unreproduced" ? failed.reported : undefined;
    const reruns = new RerunProcess();
    outcome = await reruns
      .verify({ source, replay: JSON.parse(failed.replay), reported, insists: true })
      .finally(() => reruns.close());
  }
  if (outcome.verdict === "match") await recheckIn(store, id, 0);
  const { findings, hazards, flawed_files, missing_rows, extra_rows, engine_message, ...rest } = outcome;
  return { ...rest, query: failed?.query ?? null, findings: [...findings, ...hazards].map(withoutValues) };
}
