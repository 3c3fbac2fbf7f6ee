import { Inconclusive } from "../../core/verdict.js";
import type { Definition } from "../../engines/duckdb/context.js";
import { calledName, descendants, modifierOf, type Node } from "../../engines/duckdb/sql/ast.js";
import { columnsUsed } from "../../engines/duckdb/sql/columns-used.js";
import { expand } from "../../engines/duckdb/sql/expand.js";
import type { Names } from "../../engines/duckdb/sql/names.js";
import type { Parser } from "../../engines/duckdb/sql/parser.js";
import { scansOf } from "../../engines/duckdb/sql/scans.js";
import type { FileVersion } from "../../metadata/files/file-version.js";

export interface Listing {
  /** The paths that were listed, and the folder that they start from. */
  key: string;
  at: number;
  patterns: string[];
  files: FileVersion[];
  snapshot: string;
}

/** What the client needs to know of a query. It holds until a view or macro changes. */
export interface Plan {
  scans: Node[];
  definitions: Definition[];
  calls: string[];
  columnsUsed?: string[];
  ordered: boolean;
  /** The view or table, if the query names just one. */
  table?: string;
  obstacle?: string;
  /** The client had to guess which of several views or macros a name means. */
  guessed?: boolean;
  /** What was found after its last run, and how long that run took. */
  lastRun?: { listing: Listing; milliseconds: number };
}

export async function planOf(sql: string, names: Names, parser: Parser): Promise<Plan> {
  try {
    const written = descendants(await parser.parse(sql));
    const { query, used, tables, stored, guessed } = await expand(sql, names, parser);
    const named = new Set(written.filter(isTable).map(nameOf));
    const relations = [
      ...[...used].filter(({ kind }) => kind === "view").map(({ name }) => name),
      ...tables.map(nameOf),
    ];
    const [table, another] = new Set(relations.filter((name) => named.has(name.toLowerCase()) && isName(name)));
    const unreachable = tables.find((node) => /^(memory|temp)$/.test(stored.get(node)?.database ?? "memory"));
    return {
      // No listing of files is the snapshot of a query that also reads a database.
      scans: stored.size > 0 ? [] : scansOf(query),
      definitions: [...used, ...new Set(stored.values())],
      calls: descendants(query).map(calledName).filter(Boolean),
      columnsUsed: columnsUsed(query),
      ordered: modifierOf(query, "ORDER") !== undefined,
      table: another ? undefined : table,
      obstacle: unreachable && obstacleFor(nameOf(unreachable)),
      guessed,
    };
  } catch (error) {
    if (!(error instanceof Inconclusive)) throw error;
    return { scans: [], definitions: [], calls: [], ordered: false, obstacle: error.message };
  }
}

const isTable = (node: Node): boolean => node.type === "BASE_TABLE";
const nameOf = (table: Node): string => table.qualified_name?.path?.at(-1)?.toLowerCase() ?? "";
const isName = (name: string): boolean => !/[./\\]/.test(name);

function obstacleFor(table: string): string {
  return isName(table)
    ? `The query reads ${table}, which the client does not know as a view over Parquet.`
    : "The query reads a file that is not Parquet.";
}
