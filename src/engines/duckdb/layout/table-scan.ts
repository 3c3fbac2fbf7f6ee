import { quoteString } from "../../../core/sql/quote.js";
import { escapeGlob } from "../../../metadata/files/glob.js";
import type { Footers } from "../../../metadata/layout/footers.js";

/** A call of `read_parquet` on these patterns that loses no column of the table. */
export function tableScan(footers: Footers, patterns: string[], options: string[] = []): string {
  const { groups, columns } = footers;
  const schemasDiffer = columns.some(({ ranges }) => ranges.filter(Boolean).length < groups.length);
  const paths = patterns.map(quoteString).join(", ");
  const given = [patterns.length === 1 ? paths : `[${paths}]`, ...options];
  return `read_parquet(${[...given, ...(schemasDiffer ? ["union_by_name = true"] : [])].join(", ")})`;
}

export function eachFile({ files }: Footers): string[] {
  return files.map(({ path }) => escapeGlob(path));
}
