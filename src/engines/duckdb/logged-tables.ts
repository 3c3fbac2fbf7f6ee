import { UsageError } from "../../core/errors.js";
import { Inconclusive } from "../../core/verdict.js";
import { FORMAT_NAMES } from "../../metadata/files/find-log.js";
import type { TableListing } from "../../metadata/files/table.js";
import { listTable, UnreadableTable } from "../../metadata/files/table-files.js";
import { argumentsOf, become, type Node } from "./sql/ast.js";
import { subquery } from "./sql/build.js";
import { scansOf } from "./sql/scans.js";

/** At the version that the application read, if all of that is still there, and otherwise as it is now. */
export async function listForRerun(path: string, version: string | undefined): Promise<TableListing> {
  try {
    return await listTable(path, version);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    if (version !== undefined) return listForRerun(path, undefined);
    throw error instanceof UnreadableTable
      ? error
      : new Inconclusive("not_replayable", "A table cannot be listed.", error.message);
  }
}

/**
 * A Delta or Iceberg table stands in the query as `read_parquet` of its path, so that all that looks at the query sees
 * a plain scan. This puts the table's real SELECT in its place, in a copy that is about to be run.
 */
export function withTablesWrittenOut(query: Node, selects: Map<string, Node>): Node {
  if (selects.size === 0) return query;
  const copy = structuredClone(query);
  for (const scan of scansOf(copy)) {
    const select = selects.get(argumentsOf(scan.function)[0]?.literal?.text ?? "");
    if (select) become(scan, { ...subquery(select), alias: scan.alias, column_name_alias: scan.column_name_alias });
  }
  return copy;
}

export function caveatOf(tables: TableListing[]): string | undefined {
  const names = new Set(tables.flatMap(({ format }) => (format === "parquet" ? [] : FORMAT_NAMES[format])));
  if (names.size === 0) return undefined;
  return `DuckDB was given every live file and did not prune on the ${[...names].join(" or ")} table's statistics, so this says nothing of those: prunewatch audit checks them.`;
}
