import type { Finding } from "../core/finding.js";
import type { Explanation } from "./engine.js";

const NAMED_IN_DETAIL = 3;
const FINDINGS_KEPT = 100;

/** A false claim by an index, a partition or the like, whose name stands where a file's would. */
export function serverFinding(
  fields: Pick<Finding, "file" | "kind" | "field" | "message" | "claimed" | "actual">,
): Finding {
  return { row_group: null, column: null, row: null, created_by: null, ...fields };
}

export function blame(findings: Finding[]): Explanation {
  const named = findings.slice(0, NAMED_IN_DETAIL).map(({ file, message }) => `${file}: ${message}`);
  const rest = findings.length - named.length;
  const culprit = `At fault is ${named.join("; ")}${rest > 0 ? `; and ${rest} more` : ""}.`;
  return { cause: "metadata", findings: findings.slice(0, FINDINGS_KEPT), hazards: [], culprit };
}
