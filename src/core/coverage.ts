import { ANY_COLUMN } from "./columns.js";
import type { AuditNotes, Place } from "./finding.js";

/** What is known of one recorded query. The view `prunewatch_views.spans` decides it. */
export type CoverageState = "rerun" | "metadata_sound" | "exposed" | "unchecked";

export const UNCHECKED_REASONS = {
  audit_pending: "Some of its files are yet to be audited.",
  audit_incomplete: "The audit could not check a column that it used.",
  snapshot_gone: "Its files changed before they could be audited.",
  outside_source: "Its files are not under the source's tables or roots.",
  no_snapshot: "Its span does not say which data it read.",
  shed: "It was a sample, and was dropped from a full backlog before its rerun.",
  no_source: "No configured source fits it.",
  not_summed: "It came among many, and is yet to be summed. A reconciler does that within about two minutes.",
};

/** `gone`: its files changed before they could be listed. `refused`: they are outside the source. */
export type SnapshotState = "pending" | "audited" | "gone" | "refused";

/** What an audit means for a query, by the lower-case names of the columns that the query uses. */
export interface Exposure {
  flawed_columns: string[];
  unchecked_columns: string[];
}

export function exposureOf({ findings, hazards, unchecked }: Record<keyof AuditNotes, Place[]>): Exposure {
  return { flawed_columns: namesFor([...findings, ...hazards]), unchecked_columns: namesFor(unchecked) };
}

export function combine(exposures: Exposure[]): Exposure {
  const union = (field: keyof Exposure): string[] => [...new Set(exposures.flatMap((exposure) => exposure[field]))];
  return { flawed_columns: union("flawed_columns"), unchecked_columns: union("unchecked_columns") };
}

/** A query that uses `a` uses the leaf `a.b.c`, and so does one that uses a column named `a.b`. */
function namesFor(places: Place[]): string[] {
  const names = places.flatMap(({ column }) => {
    const parts = (column ?? ANY_COLUMN).toLowerCase().split(".");
    return parts.map((_, index) => parts.slice(0, index + 1).join("."));
  });
  return [...new Set(names)];
}
