import type { Builder, Dataquery } from "@grafana/grafana-foundation-sdk/cog";
import type { Scope } from "../panels/panel.js";

export const DATA_SOURCE = { type: "grafana-postgresql-datasource", uid: "prunewatch" };

/** The filters that Grafana has a variable for. Each is named as its column. */
export const FILTER_LABELS = { source: "Source", table_name: "Table" };

/** What a variable stands for while All is chosen. Grafana quotes every other value itself. */
export const ALL = "''";

// Grafana expands macros after variables, even inside quotes. So a `$` in a name travels as its full-width form.
export const withoutDollars = (text: string): string => `translate(${text}, chr(36), chr(65284))`;
const withDollars = (text: string): string => `translate(${text}, chr(65284), chr(36))`;

export const GRAFANA_SCOPE: Scope = {
  during: (column) => `$__timeFilter(${column})`,
  range: () => "$__timeFrom(), $__timeTo()",
  step: () => "$__interval_ms",
  bucket: (column) => `date_bin('$__interval_ms milliseconds', ${column}, 'epoch')`,
  matches: (...filters) =>
    filters
      .filter((name) => name in FILTER_LABELS)
      .map((name) => `(${ALL} IN ($${name}) OR ${name} = ANY (${withDollars(`ARRAY[$${name}]::text`)}::text[]))`)
      .join(" AND ") || "true",
  shape: () => undefined,
  baseline: () => withDollars("$baseline"),
};

/** The SDK has no builder for a Postgres query. */
export function postgresQuery(rawSql: string, format: "table" | "time_series"): Builder<Dataquery> {
  const query = { refId: "A", datasource: DATA_SOURCE, editorMode: "code", rawQuery: true, format, rawSql };
  return { build: () => ({ ...query, _implementsDataqueryVariant() {} }) };
}
