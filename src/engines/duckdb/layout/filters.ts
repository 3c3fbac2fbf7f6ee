import { UsageError } from "../../../core/errors.js";
import { argumentsOf, calledName, type Node } from "../sql/ast.js";
import type { Parser } from "../sql/parser.js";
import { columnNameOf, columnNamesIn, conjunctsOf, printExpression, vetPredicate } from "../sql/predicate.js";

/** Each is run alone as well, over the whole table. */
const MOST_FILTERS = 32;
const TESTS = new Set(["COMPARISON", "BETWEEN"]);
const TEST_OPERATORS = /^(COMPARE_(NOT_)?IN|OPERATOR_IS_(NOT_)?NULL)$/;
const PREFIX_TESTS = new Set(["~~", "starts_with", "prefix", "^@"]);
/** ILIKE, with and without NOT and ESCAPE. */
export const CASELESS_PATTERNS = /^(!?~~\*|(not_)?ilike_escape)$/;
/** NOT LIKE, GLOB, LIKE with ESCAPE, regular expressions, and searches within text. */
export const OTHER_PATTERNS = /^(!~~|~~~|(not_)?like_escape|regexp_(matches|full_match)|contains|ends_with|suffix)$/;

/** One operand of the predicate's top-level AND. */
export interface Filter {
  node: Node;
  /** As DuckDB prints it. This text has passed the guard. */
  sql: string;
}

export async function parseFilters(text: string, parser: Parser): Promise<Filter[]> {
  const nodes = conjunctsOf(await vetPredicate(text, parser));
  if (nodes.length > MOST_FILTERS) throw new UsageError(`The predicate has more than ${MOST_FILTERS} filters.`);
  const filters: Filter[] = [];
  for (const node of nodes) filters.push({ node, sql: await printExpression(node, parser) });
  return filters;
}

export function operandsOf(node: Node): Node[] {
  const all = node.children ?? [node.input, node.lower, node.upper, node.left, node.right, ...argumentsOf(node)];
  return all.filter((operand) => operand !== undefined);
}

/** The columns that a condition passes through an expression before it tests them. */
export function wrappedColumnsIn(node: Node): string[] {
  if (columnNameOf(node)) return [];
  if (node.class === "CONJUNCTION" || node.type === "OPERATOR_NOT") return operandsOf(node).flatMap(wrappedColumnsIn);
  const name = calledName(node);
  const isPattern = PREFIX_TESTS.has(name) || CASELESS_PATTERNS.test(name) || OTHER_PATTERNS.test(name);
  const isTest = TESTS.has(node.class ?? "") || TEST_OPERATORS.test(node.type ?? "") || isPattern;
  return (isTest ? operandsOf(node).filter((operand) => !columnNameOf(operand)) : [node]).flatMap(columnNamesIn);
}
