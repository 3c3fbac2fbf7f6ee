import { DEFAULT_BUDGET } from "../../src/core/source.js";

export function sourceOf({ name = "lake", tables = {}, roots = [], budget = {}, ...rest } = {}) {
  const paths = Object.entries(tables).map(([table, path]) => [table, typeof path === "string" ? { path } : path]);
  return {
    name,
    engine: "duckdb",
    tables: Object.fromEntries(paths),
    roots,
    budget: { ...DEFAULT_BUDGET, share: 1, auditShare: 1, ...budget },
    ...rest,
  };
}
