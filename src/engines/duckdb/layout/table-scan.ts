import { quoteString } from "../../../core/sql/quote.js";
import { escapeGlob } from "../../../metadata/files/glob.js";
import type { OnDisk } from "../../../metadata/files/local-copies.js";
import type { DataFile } from "../../../metadata/files/table.js";
import type { Footers } from "../../../metadata/layout/footers.js";
import { tableSql } from "../table-sql.js";

/** A call of `read_parquet` on these patterns that loses no column of the table. */
export function tableScan(footers: Footers, patterns: string[], options: string[] = []): string {
  const schemasDiffer = footers.patchyColumns.length > 0;
  const paths = patterns.map(quoteString).join(", ");
  const given = [patterns.length === 1 ? paths : `[${paths}]`, ...options];
  return `read_parquet(${[...given, ...(schemasDiffer ? ["union_by_name = true"] : [])].join(", ")})`;
}

export function eachFile(files: DataFile[]): string[] {
  return files.map(({ path }) => escapeGlob(path));
}

/** The table's rows, each with the `file_index` and `file_row_number` of where it is stored. */
export async function scanWithPlaces(footers: Footers, onDisk: OnDisk): Promise<string> {
  const { table } = footers;
  const files = footers.files.map(onDisk);
  if (!table.schema) return tableScan(footers, eachFile(files));
  const indexes = new Map(files.map(({ path }, index) => [path, index]));
  const places = (scanned: DataFile[]): string[] => [
    `[${scanned.map(({ path }) => indexes.get(path))}][stored.file_index::BIGINT + 1] AS file_index`,
    "stored.file_row_number AS file_row_number",
  ];
  return `(${await tableSql(table.schema, files, places)})`;
}
