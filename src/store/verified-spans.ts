import type { Outcome } from "../core/verdict.js";
import type { SpanRow, Store } from "./schema.js";

export type VerifiedSpan = SpanRow &
  Pick<Outcome, "verdict" | "basis" | "reason" | "cause" | "detail" | "tolerance"> & {
    missing_rows: Outcome["missing_rows"] | null;
    findings: Outcome["findings"] | null;
  };

/** The spans that have a verdict, oldest first, with rows from their data. */
export function readVerifiedSpans(store: Store): Promise<VerifiedSpan[]> {
  return store
    .selectFrom("prunewatch.verdicts as verdict")
    .innerJoin("prunewatch.sampled_spans as span", "span.sample_id", "verdict.sample_id")
    .leftJoin("prunewatch_private.evidence as evidence", "evidence.sample_id", "span.sample_id")
    .selectAll("span")
    .select(["verdict", "basis", "reason", "cause", "detail", "tolerance", "missing_rows", "evidence.findings"])
    .orderBy("started_at")
    .execute();
}
