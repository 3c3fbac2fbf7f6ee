import { become, descendants, type Node, ownNodes } from "./ast.js";
import { scalarSubquery } from "./build.js";

/**
 * Without filter pushdown, `x IN (SELECT …)` comes between a comma join and its condition, and the join becomes a cross
 * product. As `(SELECT x IN (SELECT …))` it does not. Gives the query itself when it has no such predicate.
 */
export function keepJoins(query: Node): Node {
  if (obstaclesIn(query).length === 0) return query;
  const copy = structuredClone(query);
  for (const predicate of obstaclesIn(copy)) become(predicate, scalarSubquery({ ...predicate }));
  return copy;
}

function obstaclesIn(query: Node): Node[] {
  return descendants(query).flatMap(({ from_table: from, where_clause: where }) => {
    const hasCommaJoin = from && ownNodes(from).some(({ ref_type }) => ref_type === "CROSS");
    return hasCommaJoin && where ? ownNodes(where).filter(({ subquery_type }) => subquery_type === "ANY") : [];
  });
}
