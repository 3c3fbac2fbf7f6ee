import { type RawBuilder, sql } from "kysely";
import { storable } from "../core/text.js";
import type { Schema } from "./schema.js";

/** Rows to select from, as one parameter however many there are, and typed by the table's own columns. */
export function rowsOf(table: keyof Schema, rows: object[]): RawBuilder<unknown> {
  return sql`json_populate_recordset(NULL::${sql.table(table)}, ${JSON.stringify(rows)}::text::json)`;
}

/** For rows whose text may come from a file. */
export function cleaned(rows: object[]): object[] {
  return JSON.parse(JSON.stringify(rows, (_, value) => (typeof value === "string" ? storable(value) : value)));
}

/** A list of texts to follow `IN`, as one parameter however long it is. */
export function eachOf(values: (string | number)[]): RawBuilder<string> {
  return sql`(SELECT json_array_elements_text(${JSON.stringify(values)}::text::json))`;
}
