import type { Mitigation } from "../../core/incident.js";

/** The reference's session. The first is a property that `SHOW SESSION` hides. */
export const PRUNING_OFF = {
  allow_pushdown_into_connectors: "false",
  enable_dynamic_filtering: "false",
  optimize_metadata_queries: "false",
};

export function mitigate(): Mitigation {
  return {
    setting: Object.entries(PRUNING_OFF)
      .map(([name, value]) => `SET SESSION ${name} = ${value};`)
      .join(" "),
    advice:
      "Set it in each session that reads the table. Its queries then read every file, of every catalogue that they use.",
  };
}
