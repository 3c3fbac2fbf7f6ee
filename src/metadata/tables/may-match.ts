import type { FileClaims } from "../auditor/file-claims.js";
import { compare, type Scalar } from "../auditor/scalar.js";

export type Comparison = "=" | "<" | "<=" | ">" | ">=";

/** As much of a filter as a table's statistics can answer. Columns go by their dotted names. */
export type Condition =
  | { test: "and" | "or"; parts: Condition[] }
  | { test: "null" | "not null"; column: string }
  | { test: Comparison; column: string; value: Scalar };

/** What is not understood rules no file out. */
export const ALWAYS: Condition = { test: "and", parts: [] };

/** False if a reader that believes the table's log can leave the file closed. */
export function mayMatch(condition: Condition, claims: FileClaims): boolean {
  if ("parts" in condition) {
    const holds = (part: Condition): boolean => mayMatch(part, claims);
    return condition.test === "and" ? condition.parts.every(holds) : condition.parts.some(holds);
  }
  const isAbout = ({ column }: { column: { name: string } }): boolean => column.name === condition.column;
  const rules = claims.partitions.filter(isAbout);
  const constant = rules.length > 0 ? claims.constants.get(condition.column) : undefined;
  const statistics = claims.statistics.find(isAbout);
  const nulls = statistics?.nulls?.value;
  const isAllNull = constant === null || (nulls !== undefined && nulls === claims.rows[0]?.value);
  if (!("value" in condition)) {
    return condition.test === "not null" ? !isAllNull : isAllNull || (constant === undefined && nulls !== 0);
  }
  if (isAllNull) return false;

  const { test, value } = condition;
  if (test === "=" && rules.some(({ admits }) => admits?.(value) === false)) return false;
  const [min, max] = [constant ?? statistics?.min?.value, constant ?? statistics?.max?.value];
  const orderOf = (bound: Scalar | undefined): number | undefined =>
    bound === undefined || Number.isNaN(bound) || Number.isNaN(value) ? undefined : compare(bound, value);
  const [low = -1, high = 1] = [orderOf(min), orderOf(max)];
  const reachesDown = test === "<" ? low < 0 : low <= 0;
  const reachesUp = (test === ">" ? high > 0 : high >= 0) || (statistics?.max?.mayBeCutFrom?.(value) ?? false);
  return (test.startsWith(">") || reachesDown) && (test.startsWith("<") || reachesUp);
}
