import type { Store } from "./schema.js";

/** Samples joined to their spans, under the name `span`, to select from. */
export function sampledSpans(store: Store) {
  return store
    .selectFrom("prunewatch.samples as sample")
    .innerJoin("prunewatch.spans as span", (join) =>
      join.onRef("span.trace_id", "=", "sample.trace_id").onRef("span.span_id", "=", "sample.span_id"),
    )
    .selectAll("span")
    .select("sample.id")
    .as("span");
}
