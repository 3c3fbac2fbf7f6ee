import { hash } from "node:crypto";
import { type FileVersion, versionKey } from "../../../metadata/files/file-version.js";
import { filesOpened } from "../../../metadata/files/table.js";
import { withTablesWrittenOut } from "../logged-tables.js";
import type { Prepared } from "../prepare.js";
import { descendants, type Node } from "../sql/ast.js";
import { selectAllFrom } from "../sql/build.js";
import { columnsUsed } from "../sql/columns-used.js";

/** A scan answers to these without listing them. On a copy, such a name could come to mean something else. */
const VIRTUAL_COLUMNS = new Set(["filename", "file_index", "file_row_number"]);

/** A scan that a copy could stand in for. */
export interface Scan {
  node: Node;
  /** Equal for scans of the same versions of the same files, with the same options, deletes and settings. */
  key: string;
  /** All its rows and columns. */
  select: Node;
  /** Those of its data and of its deletes. */
  files: FileVersion[];
  /** The lower-case names that the query may ask of it. */
  used: string[];
}

/** All the query's scans, or none if a copy could not stand in for one of them. */
export function scansToShare({ query, pinned, context, database }: Prepared): Scan[] {
  const namesVirtualColumn = descendants(query).some((node) =>
    (node.column_names ?? node.using_columns)?.some((name) => VIRTUAL_COLUMNS.has(name.toLowerCase())),
  );
  // Under a collation, different strings would get one place in a dictionary.
  if (database || namesVirtualColumn || context.settings.default_collation) return [];
  if (![...pinned.scans.keys()].every(standsAlone)) return [];
  const used = columnsUsed(query);
  return [...pinned.scans].map(([node, files]) => {
    const select = withTablesWrittenOut(
      selectAllFrom({ ...node, alias: "scan", column_name_alias: [] }),
      pinned.selects,
    );
    const opened = filesOpened(files);
    const key = hash("sha256", JSON.stringify([select, opened.map(versionKey), context.settings]));
    return { node, key, select, files: opened, used };
  });
}

function standsAlone(scan: Node): boolean {
  return scan.with_ordinality !== "WITH_ORDINALITY" && !descendants(scan).some((node) => node.class === "PARAMETER");
}
