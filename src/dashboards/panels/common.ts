import { type Column, column, type Scope } from "./panel.js";

/** A table shows this many rows at most, the ones that matter most first. */
export const ROW_LIMIT = 200;

export const TABLE = column("table_name", "Table", "text");

export const QUERY: Column = column("query", "Query", "code", { link: { path: "/queries/", key: "query_hash" } });

/** The text of the row's `query_hash`. A span may bring the hash alone. */
export const queryOf = (rows: string): string =>
  `coalesce((SELECT query FROM prunewatch_views.queries WHERE queries.query_hash = ${rows}.query_hash), ${rows}.query_hash) AS query`;

const FILTERS = ["source", "table_name"] as const;

function chosenSums(name: string, { range, step, matches }: Scope, timed: boolean, shape?: string): string {
  const parameters = [range(), timed && step(), shape && `only_hash => ${shape}`].filter(Boolean);
  return `prunewatch_views.${name}(${parameters.join(", ")}) WHERE ${matches(...FILTERS)}`;
}

/** To follow FROM: the sums of the spans that the reader has chosen. With `timed`, none straddles a chart's interval. */
export function chosenTotals(scope: Scope, timed = false): string {
  const shape = scope.shape();
  return chosenSums(shape ? "shapes" : "totals", scope, timed, shape);
}

/** The same by query shape, which makes many more rows. */
export const chosenShapes = (scope: Scope): string => chosenSums("shapes", scope, false, scope.shape());

/** To follow FROM: the verdicts of the spans that the reader has chosen. */
export const chosenVerdicts = ({ during, matches }: Scope): string =>
  `prunewatch_views.verdicts WHERE ${during("started_at")} AND ${matches(...FILTERS, "query_hash")}`;
