import { type Column, column, type Scope } from "./panel.js";

/** A table shows this many rows at most, the ones that matter most first. */
export const ROW_LIMIT = 200;

export const TABLE = column("table_name", "Table", "text");

export const QUERY: Column = column("query", "Query", "code", { link: { path: "/queries/", key: "query_hash" } });

/** The text of the row's `query_hash`. A span may bring the hash alone. */
export const queryOf = (rows: string): string =>
  `coalesce((SELECT query FROM prunewatch_views.queries WHERE queries.query_hash = ${rows}.query_hash), ${rows}.query_hash) AS query`;

/** To follow FROM: the rows of a view that the reader has chosen. */
export const chosen = (view: "spans" | "verdicts", { during, matches }: Scope): string =>
  `prunewatch_views.${view}
    WHERE ${during(view === "spans" ? "started_at" : "decided_at")} AND ${matches("source", "table_name", "query_hash")}`;

/** Of a span: its answer was right, or no metadata that it used was false. */
export const IS_VERIFIED = "coverage IN ('rerun', 'metadata_sound') AND verdict IS DISTINCT FROM 'mismatch'";
