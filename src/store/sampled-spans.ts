import type { Store } from "./schema.js";

/** Samples joined to their spans, under the name `span`, to select from. */
export function sampledSpans(store: Store) {
  return store.selectFrom("prunewatch.sampled_spans").selectAll().select("sample_id as id").as("span");
}
