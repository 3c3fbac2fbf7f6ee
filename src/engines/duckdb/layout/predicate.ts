import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../../core/errors.js";
import { argumentsOf, calledName, descendants, isQueryNode, type Node } from "../sql/ast.js";
import { requireRepeatable } from "../sql/freedom.js";
import { CLOCKS } from "../sql/functions.js";
import { guard } from "../sql/guard.js";
import type { Parser } from "../sql/parser.js";

/** Each is run alone as well, over the whole table. */
const MOST_FILTERS = 32;
const HEAD = "SELECT 1 WHERE ";
const TESTS = new Set(["COMPARISON", "BETWEEN"]);
const TEST_OPERATORS = /^(COMPARE_(NOT_)?IN|OPERATOR_IS_(NOT_)?NULL)$/;
const PATTERN_TESTS = new Set(["~~", "starts_with", "prefix", "^@"]);

/** One operand of the predicate's top-level AND. */
export interface Filter {
  node: Node;
  /** As DuckDB prints it. This text has passed the guard. */
  sql: string;
}

export async function parsePredicate(text: string, parser: Parser): Promise<Filter[]> {
  const nodes = conjunctsOf(await vet(text, parser));
  if (nodes.length > MOST_FILTERS) throw new UsageError(`The predicate has more than ${MOST_FILTERS} filters.`);
  const filters: Filter[] = [];
  for (const node of nodes) filters.push({ node, sql: await printExpression(node, parser) });
  return filters;
}

/** The engine runs text, not a tree, so the text is vetted again. */
export async function printExpression(node: Node, parser: Parser): Promise<string> {
  const printed = await parser.print({ ...(await parser.parse("SELECT 1")), where_clause: node });
  const sql = printed.slice(HEAD.length);
  const vetted = await vet(sql, parser);
  // DuckDB puts brackets around most conditions, which a reader can do without.
  const bare = sql.startsWith("(") && (await vet(sql.slice(1, -1), parser).catch(() => undefined));
  return isDeepStrictEqual(bare, vetted) ? sql.slice(1, -1) : sql;
}

async function vet(text: string, parser: Parser): Promise<Node> {
  const query = await parser.parse(HEAD + text);
  guard(query);
  requireRepeatable(query);
  const { where_clause: predicate, ...rest } = query;
  if (!predicate || !isDeepStrictEqual(rest, await parser.parse("SELECT 1"))) {
    throw new UsageError("The predicate must be one condition, as it would stand after WHERE, with no other clause.");
  }
  if (descendants(predicate).some((node) => isQueryNode(node) || node.class === "PARAMETER" || node.class === "STAR")) {
    throw new UsageError("The predicate may hold no subquery, parameter or COLUMNS(). Write them out.");
  }
  return predicate;
}

function conjunctsOf(node: Node): Node[] {
  return node.type === "CONJUNCTION_AND" ? (node.children ?? []).flatMap(conjunctsOf) : [node];
}

/** The dotted name of a bare column, or undefined. `current_date` parses as a column too. */
export function columnNameOf(node: Node | undefined): string | undefined {
  const name = node?.column_names?.join(".");
  return name === undefined || CLOCKS.has(name.toLowerCase()) ? undefined : name;
}

export function columnNamesIn(node: Node): string[] {
  return [...new Set(descendants(node).flatMap((part) => columnNameOf(part) ?? []))];
}

export function operandsOf(node: Node): Node[] {
  const all = node.children ?? [node.input, node.lower, node.upper, node.left, node.right, ...argumentsOf(node)];
  return all.filter((operand) => operand !== undefined);
}

/** The columns that a condition passes through an expression before it tests them. */
export function wrappedColumnsIn(node: Node): string[] {
  if (columnNameOf(node)) return [];
  if (node.class === "CONJUNCTION" || node.type === "OPERATOR_NOT") return operandsOf(node).flatMap(wrappedColumnsIn);
  const isTest =
    TESTS.has(node.class ?? "") || TEST_OPERATORS.test(node.type ?? "") || PATTERN_TESTS.has(calledName(node));
  return (isTest ? operandsOf(node).filter((operand) => !columnNameOf(operand)) : [node]).flatMap(columnNamesIn);
}
