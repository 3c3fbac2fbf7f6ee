/** The settings that can change an answer. A rerun restores these and no others. */
export const ANSWER_SETTINGS = [
  "TimeZone",
  "Calendar",
  "default_order",
  "default_null_order",
  "default_collation",
  "integer_division",
  "ieee_floating_point_ops",
  "error_on_division_by_zero",
  "scalar_subquery_error_on_multiple_rows",
  "regex_match_operator_semantics",
  "dialect_compatibility_mode",
  "binary_as_string",
  "json_geometry_format",
  "preserve_identifier_case",
] as const;

export interface Place {
  database: string;
  schema: string;
}

/** Where unqualified names are looked for. */
export interface Home extends Place {
  searchPath?: string;
}

/** Something that a name in a query can stand for. */
export interface Definition extends Place {
  /** A `table` has no SQL. It is read from the source's database file. */
  kind: "view" | "macro" | "table_macro" | "variable" | "table";
  name: string;
  /** A SELECT for a view or table macro, an expression otherwise. */
  sql: string;
  /** The column names that a view declares. */
  columns?: string[];
  parameters?: MacroParameter[];
}

export interface MacroParameter {
  name: string;
  type?: string;
  default?: string;
}

/** What the client records of the application's session, as the `context` of a replay. */
export interface Context extends Home {
  settings: Partial<Record<(typeof ANSWER_SETTINGS)[number], string>>;
  /** Only those that the query uses. */
  definitions: Definition[];
  /** What relative paths start from. */
  folder: string;
  /** Why this record may be out of date. */
  doubt?: string;
}
