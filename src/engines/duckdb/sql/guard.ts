import { Inconclusive } from "../../../core/verdict.js";
import { calledName, descendants, type Node } from "./ast.js";
import { REFUSED, TABLE_FUNCTIONS } from "./functions.js";
import type { Parser } from "./parser.js";

// An allow-list, because a statement of type SELECT can hold COPY or INSERT in its WITH clause.
const READ_ONLY_TYPES = new Set([
  ...["SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"],
  ...["BASE_TABLE", "TABLE_FUNCTION", "SUBQUERY", "JOIN", "PIVOT", "EXPRESSION_LIST", "EMPTY"],
  ...["ORDER_MODIFIER", "LIMIT_MODIFIER", "DISTINCT_MODIFIER", "ORDER_DEFAULT", "ASCENDING", "DESCENDING"],
]);

/** Throws `refused` unless the query only reads. Which files it may read is settled when they are pinned. */
export function guard(query: Node): void {
  for (const node of descendants(query)) {
    const refusal = refusalOf(node);
    if (refusal) throw new Inconclusive("refused", refusal);
  }
}

/** The engine runs text, not a tree, so it is the text that has to pass the guard. */
export async function vettedText(query: Node, parser: Parser): Promise<string> {
  const text = await parser.print(query);
  guard(await parser.parse(text));
  return text;
}

function refusalOf(node: Node): string | undefined {
  if (node.class) {
    return REFUSED.has(calledName(node)) ? `A rerun may not call ${calledName(node)}().` : undefined;
  }
  if (!READ_ONLY_TYPES.has(node.type ?? "")) return `A rerun is a plain SELECT, and this holds a ${node.type}.`;
  if (node.type === "TABLE_FUNCTION" && !TABLE_FUNCTIONS.has(calledName(node.function))) {
    return `A rerun reads Parquet only, and may not call ${calledName(node.function)}().`;
  }
  return undefined;
}
