import { Inconclusive } from "../../../core/verdict.js";
import type { Freedom } from "../../engine.js";
import type { Context } from "../context.js";
import { argumentsOf, bareName, calledName, descendants, isQueryNode, modifierOf, type Node } from "./ast.js";
import {
  CLOCKS,
  FLOAT_AGGREGATES,
  ORDER_DEPENDENT_AGGREGATES,
  POSITIONAL_WINDOWS,
  RANDOM,
  SESSION,
  UNSETTLED_AGGREGATES,
} from "./functions.js";

const EXACT_JOINS = new Set(["REGULAR", "NATURAL", "CROSS"]);

/** Two runs of these could agree only by luck, so there is no use in running them. */
export function requireRepeatable(query: Node): void {
  for (const node of descendants(query)) {
    const name = calledName(node);
    if (SESSION.has(name)) throw new Inconclusive("not_replayable", `The query reads its session with ${name}().`);
    if (RANDOM.has(name)) throw new Inconclusive("nondeterministic", `The query calls ${name}().`);
    if (node.sample) throw new Inconclusive("nondeterministic", "The query takes a random sample.");
  }
}

export function tiesOf(query: Node): Freedom["ties"] {
  const limit = modifierOf(query, "LIMIT");
  const hasInnerTies = descendants(query).some(
    (node) =>
      (node.type === "LIMIT_MODIFIER" && (node !== limit || node.offset)) ||
      node.distinct_on_targets ||
      tellsTiesApart(node) ||
      ORDER_DEPENDENT_AGGREGATES.has(calledName(node)),
  );
  if (hasInnerTies) return "inner";
  return limit ? "final_cut" : "none";
}

/** Whether a window gives different results to rows that tie in its order. */
export function tellsTiesApart(node: Node): boolean {
  if (node.class !== "WINDOW") return false;
  return POSITIONAL_WINDOWS.has(calledName(node)) || `${node.start}${node.end}`.includes("ROWS");
}

export function floatAggregatesOf(nodes: Node[]): Node[] {
  return nodes.filter((node) => FLOAT_AGGREGATES.has(calledName(node)));
}

export function unsettledIn(query: Node, settings: Context["settings"]): string | undefined {
  if (settings.default_collation) return "runs under a collation, where different strings tie";
  if (settings.scalar_subquery_error_on_multiple_rows === "false") return "lets a scalar subquery return any row";
  return descendants(query)
    .map((node) => unsettledExpression(node) ?? unsettledRelation(node, node === query))
    .find(Boolean);
}

function unsettledExpression(node: Node): string | undefined {
  const name = calledName(node);
  const operands = argumentsOf(node).length;
  if (CLOCKS.has(name) || CLOCKS.has(bareName(node)) || (name === "age" && operands < 2)) return "reads the clock";
  if (UNSETTLED_AGGREGATES.has(name) || (name === "mode" && operands === 0)) {
    return `calls ${name}(), whose result can vary from run to run`;
  }
  return node.class === "COLLATE" ? "uses a collation, where different strings tie" : undefined;
}

function unsettledRelation(node: Node, isTop: boolean): string | undefined {
  if (node.ref_type && !EXACT_JOINS.has(node.ref_type))
    return `has a join (${node.ref_type}) that may pick any tied row`;
  if (!isQueryNode(node)) return undefined;
  if (node.key_targets) return "recurses USING KEY, which may keep any row of a key";
  if (ordersDistinctRowsByOthers(node)) return "orders DISTINCT rows by a column that it does not select";
  const picksRows = modifierOf(node, "LIMIT") || modifierOf(node, "DISTINCT")?.distinct_on_targets;
  if (picksRows && !isTop && node.select_list?.some((item) => calledName(item) === "unnest")) {
    return "picks among unnested rows";
  }
  const hasGroupingSets = (node.group_sets?.length ?? 0) > 1;
  return hasGroupingSets && descendants(node).some(tellsTiesApart) ? "numbers the rows of grouping sets" : undefined;
}

function ordersDistinctRowsByOthers(query: Node): boolean {
  const distinct = modifierOf(query, "DISTINCT");
  const items = query.select_list ?? [];
  if (!distinct || distinct.distinct_on_targets || items.some((item) => item.class === "STAR")) return false;
  const text = (expression: Node): string => JSON.stringify({ ...expression, alias: undefined });
  const isSelected = (key: Node): boolean =>
    items.some(
      (item) => text(item) === text(key) || (item.alias ?? item.column_names?.at(-1))?.toLowerCase() === bareName(key),
    );
  return (modifierOf(query, "ORDER")?.orders ?? []).some(
    ({ expression }) => !expression.literal && expression.class !== "STAR" && !isSelected(expression),
  );
}
