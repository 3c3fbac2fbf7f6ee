import type { Scope } from "./panel.js";

const CHOICE_LIMIT = 1000;

const NARROWED_BY = { source: [], table_name: ["source"], layout_version: ["source", "table_name"] } as const;

/** The values that a reader can choose from, in one column named `value`. */
export function choicesSql(column: keyof typeof NARROWED_BY, { range, matches }: Scope): string {
  const narrowed = matches(...NARROWED_BY[column]);
  const others = ["incidents", "backfills", "undeclared_changes"].map(
    (view) => `UNION SELECT ${column} FROM prunewatch_views.${view} WHERE ${narrowed}`,
  );
  return `
    SELECT DISTINCT ${column} AS value FROM prunewatch_views.totals(${range()}) WHERE ${narrowed} AND ${column} IS NOT NULL
    ${column === "layout_version" ? "" : others.join(" ")} ORDER BY 1 LIMIT ${CHOICE_LIMIT}`;
}
