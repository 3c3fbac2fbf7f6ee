import { isDeepStrictEqual } from "node:util";
import {
  argumentsOf,
  become,
  calledName,
  descendants,
  isQueryNode,
  modifierOf,
  type Node,
  type Order,
  ownNodes,
} from "./ast.js";
import {
  ALL_COLUMNS,
  call,
  caseWhen,
  column,
  integer,
  operator,
  selectAllFrom,
  string,
  subquery,
  TRUE,
} from "./build.js";
import { floatAggregatesOf, tellsTiesApart } from "./freedom.js";
import { FLOAT_AGGREGATES, isAggregate, ORDER_DEPENDENT_AGGREGATES } from "./functions.js";

export interface Settling {
  direction: "ASCENDING" | "DESCENDING";
  floats: boolean;
  /** The number of columns in the result. */
  columns: number;
}

/**
 * A copy of the query that has one answer. Wherever the engine may choose among rows, the rows' own values decide.
 * Filters and leading sort keys stay as they are, so the engine prunes on the same metadata.
 */
export function settle(original: Node, settling: Settling): Node {
  const top = structuredClone(original);
  for (const query of descendants(top).filter(isQueryNode)) {
    const expressions = ownNodes(query);
    settleAggregates(expressions, settling);
    settleWindows(query, expressions.filter(tellsTiesApart), settling);
    const picksRows = modifierOf(query, "LIMIT") || modifierOf(query, "DISTINCT")?.distinct_on_targets;
    if (picksRows || (query === top && modifierOf(query, "ORDER"))) settleOrder(query, query === top, settling);
  }
  if (settling.floats) addInputDigests(top);
  return top;
}

function thenBy(orders: Order[] | undefined, keys: Node[], { direction }: Settling): Order[] {
  const added = keys
    .filter((key) => key.class !== "PARAMETER")
    .map((key) => ({ type: direction, null_order: nullsFor(direction), expression: { ...key, alias: undefined } }));
  return [...(orders ?? []), ...added];
}

function nullsFor(direction: Settling["direction"]): string {
  return direction === "ASCENDING" ? "NULLS LAST" : "NULLS FIRST";
}

const isNotLiteral = (expression: Node): boolean => !expression.literal;

function settleAggregates(expressions: Node[], settling: Settling): void {
  for (const node of expressions) {
    const name = calledName(node);
    if (!ORDER_DEPENDENT_AGGREGATES.has(name) && !(settling.floats && FLOAT_AGGREGATES.has(name))) continue;
    const inputs = argumentsOf(node).filter(isNotLiteral);
    if (node.class === "WINDOW") node.arg_orders = thenBy(node.arg_orders, inputs, settling);
    else node.order_bys = { type: "ORDER_MODIFIER", orders: thenBy(node.order_bys?.orders, inputs, settling) };
  }
}

function settleWindows(query: Node, windows: Node[], settling: Settling): void {
  const [first] = windows;
  if (!first) return;
  const groupKeys = groupKeysOf(query);
  const orderings = new Set(windows.map(({ partitions, orders }) => JSON.stringify([partitions, orders])));
  const keys = groupKeys ?? wholeRowsOf(query.from_table, { unnamed: 0 });
  if (!groupKeys && orderings.size > 1) failOnDuplicateRows(query, keys);
  for (const window of windows) window.orders = thenBy(window.orders, keys, settling);
}

/**
 * The row of each table in a FROM clause as one value, since QUALIFY takes no star. A column with its table's name
 * would be taken instead, and `struct_values` then fails to bind.
 */
function wholeRowsOf(table: Node | undefined, counter: { unnamed: number }): Node[] {
  if (!table || table.type === "EMPTY") return [];
  if (table.type === "JOIN" && !table.alias) {
    const sides = /SEMI|ANTI/.test(table.join_type ?? "") ? [table.left] : [table.left, table.right];
    return sides.flatMap((side) => wholeRowsOf(side, counter));
  }
  table.alias ??= table.qualified_name?.path?.at(-1) ?? `prunewatch_${counter.unnamed++}`;
  return [call("struct_values", column([table.alias]))];
}

/** What tells the rows of an aggregating query apart. Undefined if it does not aggregate. */
function groupKeysOf(query: Node): Node[] | undefined {
  const items = query.select_list ?? [];
  const aggregates = (node: Node): boolean => node.class === "FUNCTION" && isAggregate(calledName(node));
  if (query.aggregate_handling === "FORCE_AGGREGATES") {
    const isKey = (item: Node): boolean => !ownNodes(item).some((node) => aggregates(node) || node.class === "WINDOW");
    return items.filter(isKey).filter(isNotLiteral);
  }
  const keys = query.group_expressions?.map((key) => items[Number(key.literal?.text) - 1] ?? key);
  return keys?.filter(isNotLiteral) ?? (ownNodes(query).some(aggregates) ? [] : undefined);
}

/** Two windows may each put identical rows in a different order, and no sort key can prevent that. */
function failOnDuplicateRows(query: Node, row: Node[]): void {
  const frame = { start: "UNBOUNDED_PRECEDING", end: "CURRENT_ROW_RANGE", exclude_clause: "NO_OTHER" };
  const copies = { ...call("count"), class: "WINDOW", type: "WINDOW_AGGREGATE", partitions: row, ...frame };
  const isUnique = operator("COMPARE_IN", { ...copies, order_bys: undefined }, integer(1));
  query.qualify = caseWhen(isUnique, query.qualify ?? TRUE, call("error", string("identical rows tie in two windows")));
}

function settleOrder(query: Node, isTop: boolean, settling: Settling): void {
  const order = modifierOf(query, "ORDER");
  const isByAll = order?.orders?.length === 1 && isDeepStrictEqual(order.orders[0]?.expression, ALL_COLUMNS);
  if (isByAll) return;
  if (order && !isTop && !query.select_list) {
    const { modifiers, ...setOperation } = query;
    become(query, { ...selectAllFrom(subquery(setOperation)), modifiers });
  }
  const keys = isTop ? ordinals(settling.columns) : order ? outputKeys(query.select_list ?? []) : [ALL_COLUMNS];
  const settled = { type: "ORDER_MODIFIER", orders: thenBy(order?.orders, keys, settling) };
  query.modifiers = [modifierOf(query, "DISTINCT"), settled, modifierOf(query, "LIMIT")].filter((part) => !!part);
}

function ordinals(count: number): Node[] {
  return Array.from({ length: count }, (_, index) => integer(index + 1));
}

/** A star hides the number of columns, so then the items themselves are the keys. */
function outputKeys(items: Node[]): Node[] {
  if (!items.some((item) => ownNodes(item).some((node) => node.class === "STAR"))) return ordinals(items.length);
  return items.filter(isNotLiteral).map((item) => (item.class === "STAR" ? { ...item, columns: true } : item));
}

/** A lost row can be too small to move a float sum, so the result also gets a digest of what each aggregate took in. */
function addInputDigests(top: Node): void {
  if (modifierOf(top, "DISTINCT")) return;
  for (const aggregate of floatAggregatesOf(ownNodes(top)).filter((node) => node.class === "FUNCTION")) {
    top.select_list?.push({ ...call("sum", call("hash", ...argumentsOf(aggregate))), filter: aggregate.filter });
  }
}
