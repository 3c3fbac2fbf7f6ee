import { UsageError } from "../../../core/errors.js";
import { calledName, descendants, isQueryNode, type Node } from "../sql/ast.js";
import { requireRepeatable, unsettledIn } from "../sql/freedom.js";
import { isAggregate } from "../sql/functions.js";
import { guard } from "../sql/guard.js";
import type { Parser } from "../sql/parser.js";

const FRAME = "SELECT 1 WHERE ";

/** A vetted condition, as the parser prints it, and the lower-case columns that it names. */
export interface Condition {
  sql: string;
  columns: string[];
}

export interface Predicate extends Condition {
  conjuncts: Condition[];
}

/** A predicate must say the same of a row whenever it is asked, and whichever other rows there are. */
export async function parsePredicate(text: string, parser: Parser): Promise<Predicate> {
  const query = await parser.parse(`${FRAME}${text}\n`);
  const { where_clause: condition, ...frame } = query;
  const { where_clause: _, ...plainFrame } = await parser.parse(`${FRAME}true`);
  if (!condition || JSON.stringify(frame) !== JSON.stringify(plainFrame))
    throw new UsageError("It is more than a condition.");
  guard(query);
  requireRepeatable(query);
  if (descendants(condition).some(looksBeyondItsRow)) {
    throw new UsageError("It may hold no subquery, aggregate, window, parameter or star.");
  }
  if (unsettledIn(query, {}) === "reads the clock") throw new UsageError("It reads the clock. Write the date out.");

  const conditionOf = async (node: Node): Promise<Condition> => {
    const printed = await parser.print({ ...query, where_clause: node });
    guard(await parser.parse(printed));
    return { sql: printed.slice(FRAME.length), columns: columnsIn(node) };
  };
  const conjuncts: Condition[] = [];
  for (const node of conjunctsOf(condition)) conjuncts.push(await conditionOf(node));
  return { ...(await conditionOf(condition)), conjuncts };
}

function looksBeyondItsRow(node: Node): boolean {
  const isOpen = ["WINDOW", "PARAMETER", "STAR", "POSITIONAL_REFERENCE"].includes(node.class ?? "");
  return isOpen || isQueryNode(node) || isAggregate(calledName(node)) || calledName(node) === "unnest";
}

function conjunctsOf(node: Node): Node[] {
  return node.type === "CONJUNCTION_AND" ? (node.children ?? []).flatMap(conjunctsOf) : [node];
}

function columnsIn(node: Node): string[] {
  const namesIn = (root: Node): string[] =>
    descendants(root).flatMap(({ column_names }) => column_names?.[0]?.toLowerCase() ?? []);
  // `x -> y` is a lambda only as an argument. Elsewhere it looks into JSON.
  const lambdas = descendants(node).flatMap((call) => call.arguments?.slice(1) ?? []);
  const bound = lambdas.flatMap(({ expression: { lhs } }) => (lhs ? namesIn(lhs) : []));
  return [...new Set(namesIn(node))].filter((name) => !bound.includes(name));
}
