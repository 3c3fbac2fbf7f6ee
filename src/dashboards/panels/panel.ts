/** The columns of the views that a reader can filter by. */
export type Filter = "source" | "table_name" | "query_hash";

/** The parts of a panel's SQL that the reader chooses. The console binds them, and Grafana has macros for them. */
export interface Scope {
  /** A condition that a time column is in the range. */
  during(column: string): string;
  /** The range's start and end, as two arguments. */
  range(): string;
  /** The milliseconds of one interval on the chart. */
  step(): string;
  /** The start of a time column's interval on the chart. */
  bucket(column: string): string;
  /** A condition that these columns have the chosen values, if any are chosen. */
  matches(...filters: Filter[]): string;
  /** A text expression: the one query shape that is chosen, if there is one. */
  shape(): string | undefined;
  /** A text expression: the layout version to compare the others with, or '' for the one before each. */
  baseline(): string;
}

/** `share` and `change` are fractions, and `state` is a key of `TONES`. */
export type Unit = "text" | "code" | "state" | "time" | "count" | "bytes" | "share" | "change" | "seconds";

export function isNumeric(unit: Unit): boolean {
  return !["text", "code", "state", "time"].includes(unit);
}

export interface Column {
  name: string;
  title: string;
  unit: Unit;
  /** The console's page for a row is `path` followed by the value of the column `key`. */
  link?: { path: string; key: string };
  /** Of a number in a `stats` panel: any value above zero is bad news. */
  alarms?: boolean;
}

export type Display =
  /** One row, with each column as a large number. */
  | { kind: "stats"; columns: Column[] }
  | { kind: "table"; columns: Column[] }
  /** Rows of `time`, `series` and `value`, in order of time. */
  | { kind: "timeline"; unit: Unit; style: "bars" | "lines" }
  /** Rows of `label`, `value` and `state`. */
  | { kind: "bars"; unit: Unit };

export interface Panel {
  /** Unique among all panels. */
  id: string;
  title: string;
  description: string;
  /** Why there may be nothing to show, and what to do about it. */
  empty: string;
  width: "half" | "full";
  display: Display;
  /** Reads schema `prunewatch_views` alone. */
  sql(scope: Scope): string;
}

export interface Dashboard {
  id: string;
  title: string;
  /** Where the console has it. */
  path: string;
  description: string;
  /** The time range that it opens with. */
  range: "24h" | "7d" | "30d" | "90d";
  /** Whether its panels use the baseline. */
  compares?: boolean;
  panels: Panel[];
}

export const column = (name: string, title: string, unit: Unit, more?: Partial<Column>): Column => ({
  name,
  title,
  unit,
  ...more,
});

/** The columns of a panel's rows, as a table or a CSV file would show them. */
export function columnsOf({ display }: Panel): Column[] {
  if ("columns" in display) return display.columns;
  const value = column("value", "Value", display.unit);
  return display.kind === "timeline"
    ? [column("time", "Time", "time"), column("series", "Series", "text"), value]
    : [column("label", "Label", "text"), value, column("state", "State", "state")];
}
