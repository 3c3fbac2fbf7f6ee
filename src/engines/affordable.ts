import { formatBytes } from "../core/format.js";
import type { Budget } from "../core/source.js";
import { Inconclusive } from "../core/verdict.js";

/** The reference reads all of the query's files or tables, so their size is known to be too much before it runs. */
export function requireAffordable(bytes: number, budget: Budget): void {
  if (bytes <= budget.bytes) return;
  const detail = `The query's files hold ${formatBytes(bytes)}, and budget.bytes allows ${formatBytes(budget.bytes)}.`;
  throw new Inconclusive("over_budget", detail);
}
