import type { Incident, Mitigation } from "../../core/incident.js";

/** All are off in the reference. The first three rule out every index, and the rest every use of bounds and constraints. */
export const SWITCHES = [
  "enable_bitmapscan",
  "enable_indexscan",
  "enable_indexonlyscan",
  "enable_partition_pruning",
  "constraint_exclusion",
  "enable_partitionwise_join",
  "enable_partitionwise_aggregate",
];

const SWITCHES_FOR: Record<string, string[]> = {
  brin: ["enable_bitmapscan"],
  index: SWITCHES.slice(0, 3),
  constraint: SWITCHES.slice(3),
};

/** The settings that can change an answer. A rerun restores these and no others. */
export const ANSWER_SETTINGS = ["TimeZone", "DateStyle", "IntervalStyle", "search_path", "role"] as const;

export type Settings = Partial<Record<(typeof ANSWER_SETTINGS)[number], string>>;

export function mitigate({ findings }: Pick<Incident, "findings">): Mitigation {
  const kinds = new Set(findings.map(({ kind, field }) => (field === "brin" ? field : kind)));
  const off = kinds.size === 0 ? SWITCHES : [...kinds].flatMap((kind) => SWITCHES_FOR[kind] ?? []);
  return {
    setting: [...new Set(off)].map((name) => `SET ${name} = off;`).join(" "),
    advice:
      "Run it in each session, or set it with ALTER ROLE, and then DISCARD PLANS. Queries read more until the index is rebuilt with REINDEX CONCURRENTLY, or the rows are moved.",
  };
}
