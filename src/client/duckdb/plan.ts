import { Inconclusive } from "../../core/verdict.js";
import type { Definition } from "../../engines/duckdb/context.js";
import { calledName, descendants, modifierOf, type Node } from "../../engines/duckdb/sql/ast.js";
import { expand } from "../../engines/duckdb/sql/expand.js";
import type { Names } from "../../engines/duckdb/sql/names.js";
import type { Parser } from "../../engines/duckdb/sql/parser.js";
import { scansOf } from "../../engines/duckdb/sql/scans.js";

/** What the client needs to know of a query. It holds until a view or macro changes. */
export interface Plan {
  scans: Node[];
  definitions: Definition[];
  calls: string[];
  ordered: boolean;
  /** The view or table, if the query names just one. */
  table?: string;
  /** Whether another query of the same shape could read something else, as with a path among its literals. */
  dependsOnLiterals: boolean;
  obstacle?: string;
  doubt?: string;
  /** From its last run, to tell whether listing the files would be costly. */
  lastRun?: { files: number; milliseconds: number };
}

export async function planOf(sql: string, names: Names, parser: Parser): Promise<Plan> {
  try {
    const written = descendants(await parser.parse(sql));
    const { query, used, tables, doubt } = await expand(sql, names, parser);
    const named = new Set(written.filter(isTable).map(nameOf));
    const relations = [
      ...[...used].filter(({ kind }) => kind === "view").map(({ name }) => name),
      ...tables.map(nameOf),
    ];
    const [table, another] = new Set(relations.filter((name) => named.has(name.toLowerCase()) && isName(name)));
    return {
      scans: scansOf(query),
      definitions: [...used],
      calls: descendants(query).map(calledName).filter(Boolean),
      ordered: modifierOf(query, "ORDER") !== undefined,
      table: another ? undefined : table,
      dependsOnLiterals: written.some(readsByLiteral) || [...used].some(({ kind }) => kind !== "view"),
      obstacle: tables[0] && obstacleFor(nameOf(tables[0])),
      doubt,
    };
  } catch (error) {
    if (!(error instanceof Inconclusive)) throw error;
    return { scans: [], definitions: [], calls: [], ordered: false, dependsOnLiterals: true, obstacle: error.message };
  }
}

const isTable = (node: Node): boolean => node.type === "BASE_TABLE";
const nameOf = (table: Node): string => table.qualified_name?.path?.at(-1)?.toLowerCase() ?? "";
const isName = (name: string): boolean => !/[./\\]/.test(name);

function readsByLiteral(node: Node): boolean {
  return (
    node.type === "TABLE_FUNCTION" || calledName(node) === "getvariable" || (isTable(node) && !isName(nameOf(node)))
  );
}

function obstacleFor(table: string): string {
  return isName(table)
    ? `The query reads ${table}, which is not a view over Parquet but a table inside the application's database.`
    : "The query reads a file that is not Parquet.";
}
