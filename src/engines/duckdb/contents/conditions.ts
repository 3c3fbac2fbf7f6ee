import { UsageError } from "../../../core/errors.js";
import type { Node } from "../sql/ast.js";
import { unsettledIn } from "../sql/freedom.js";
import type { Parser } from "../sql/parser.js";
import { columnPathsIn, conjunctsOf, printExpression, vetPredicate } from "../sql/predicate.js";

/** A vetted condition, as the parser prints it, and the lower-case columns that it names. */
export interface Condition {
  sql: string;
  columns: string[];
}

export interface Predicate extends Condition {
  conjuncts: Condition[];
}

/** A backfill's predicate must also say the same of a row whenever it is asked. */
export async function parseConditions(text: string, parser: Parser): Promise<Predicate> {
  const predicate = await vetPredicate(text, parser);
  if (unsettledIn(predicate, {}) === "reads the clock") throw new UsageError("It reads the clock. Write the date out.");
  const conditionOf = async (node: Node): Promise<Condition> => ({
    sql: await printExpression(node, parser),
    columns: [...new Set(columnPathsIn(node).map(([name = ""]) => name.toLowerCase()))],
  });
  const conjuncts: Condition[] = [];
  for (const node of conjunctsOf(predicate)) conjuncts.push(await conditionOf(node));
  return { ...(await conditionOf(predicate)), conjuncts };
}
