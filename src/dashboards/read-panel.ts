import { CompiledQuery } from "kysely";
import type { Store } from "../store/schema.js";
import { columnsOf, type Filter, isNumeric, type Panel, type Scope } from "./panels/panel.js";

export type Value = string | number | Date | null;

export type Row = Record<string, Value>;

/** What a reader has chosen to look at. */
export interface Selection {
  from: Date;
  to: Date;
  bucketSeconds: number;
  filters: Partial<Record<Filter, string>>;
  baseline?: string;
}

/** Runs SQL that was written for any scope, with all that the reader chose as parameters. */
export async function readRows(store: Store, sqlFor: (scope: Scope) => string, selection: Selection): Promise<Row[]> {
  const { from, to, bucketSeconds, filters, baseline = "" } = selection;
  const parameters: unknown[] = [];
  const bind = (value: unknown, type: string): string => `$${parameters.push(value)}::${type}`;
  const text = sqlFor({
    during: (column) => `${column} BETWEEN ${bind(from, "timestamptz")} AND ${bind(to, "timestamptz")}`,
    range: () => `${bind(from, "timestamptz")}, ${bind(to, "timestamptz")}`,
    step: () => String(1000 * bucketSeconds),
    bucket: (column) => `date_bin('${bucketSeconds} seconds', ${column}, 'epoch')`,
    matches: (...names) =>
      names.flatMap((name) => (filters[name] ? `${name} = ${bind(filters[name], "text")}` : [])).join(" AND ") ||
      "true",
    shape: () => filters.query_hash && bind(filters.query_hash, "text"),
    baseline: () => bind(baseline, "text"),
  });
  return (await store.executeQuery<Row>(CompiledQuery.raw(text, parameters))).rows;
}

export async function readPanel(store: Store, panel: Panel, selection: Selection): Promise<Row[]> {
  const rows = await readRows(store, panel.sql, selection);
  // Drivers give a `numeric` as text.
  const numbers = columnsOf(panel).filter(({ unit }) => isNumeric(unit));
  for (const row of rows) for (const { name } of numbers) row[name] = row[name] === null ? null : Number(row[name]);
  return rows;
}
