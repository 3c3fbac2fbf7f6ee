import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../../core/errors.js";
import { calledName, descendants, isQueryNode, type Node } from "./ast.js";
import { requireRepeatable } from "./freedom.js";
import { CLOCKS, isAggregate } from "./functions.js";
import { guard } from "./guard.js";
import type { Parser } from "./parser.js";

const HEAD = "SELECT 1 WHERE ";
const OPEN_CLASSES = new Set(["WINDOW", "PARAMETER", "STAR", "POSITIONAL_REFERENCE"]);

/** Parses untrusted text as one condition, whose answer for a row depends on no other row. */
export async function vetPredicate(text: string, parser: Parser): Promise<Node> {
  const query = await parser.parse(`${HEAD}${text}\n`);
  const { where_clause: predicate, ...rest } = query;
  if (!predicate || !isDeepStrictEqual(rest, await parser.parse("SELECT 1"))) {
    throw new UsageError("The predicate is more than a condition. Give one condition, as it would stand after WHERE.");
  }
  guard(query);
  requireRepeatable(query);
  if (descendants(predicate).some(looksBeyondItsRow)) {
    throw new UsageError("The predicate may hold no subquery, aggregate, window, parameter, star or COLUMNS().");
  }
  return predicate;
}

function looksBeyondItsRow(node: Node): boolean {
  const name = calledName(node);
  return OPEN_CLASSES.has(node.class ?? "") || isQueryNode(node) || isAggregate(name) || name === "unnest";
}

/** The engine runs text, not a tree, so the text is vetted again. */
export async function printExpression(node: Node, parser: Parser): Promise<string> {
  const printed = await parser.print({ ...(await parser.parse("SELECT 1")), where_clause: node });
  const sql = printed.slice(HEAD.length);
  const vetted = await vetPredicate(sql, parser);
  // DuckDB puts brackets around most conditions, which a reader can do without.
  const bare = sql.startsWith("(") && (await vetPredicate(sql.slice(1, -1), parser).catch(() => undefined));
  return isDeepStrictEqual(bare, vetted) ? sql.slice(1, -1) : sql;
}

export function conjunctsOf(node: Node): Node[] {
  return node.type === "CONJUNCTION_AND" ? (node.children ?? []).flatMap(conjunctsOf) : [node];
}

/** The dotted name of a bare column, or undefined. `current_date` parses as a column too. */
export function columnNameOf(node: Node | undefined): string | undefined {
  const name = node?.column_names?.join(".");
  return name === undefined || CLOCKS.has(name.toLowerCase()) ? undefined : name;
}

/** The path of each column that a condition names. A lambda's parameter is no column. */
export function columnPathsIn(node: Node): string[][] {
  const pathsIn = (root: Node): string[][] =>
    descendants(root).flatMap((part) => (columnNameOf(part) === undefined ? [] : [part.column_names ?? []]));
  // `x -> y` is a lambda only as an argument. Elsewhere it looks into JSON.
  const lambdas = descendants(node).flatMap((call) => call.arguments?.slice(1) ?? []);
  const bound = lambdas.flatMap(({ expression: { lhs } }) => (lhs ? pathsIn(lhs) : []));
  return pathsIn(node).filter(([name]) => !bound.some(([other]) => other?.toLowerCase() === name?.toLowerCase()));
}

export function columnNamesIn(node: Node): string[] {
  return [...new Set(columnPathsIn(node).map((path) => path.join(".")))];
}
