import { ANY_COLUMN } from "../../../core/columns.js";
import { bareName, childrenOf, descendants, isQueryNode, modifierOf, type Node, ownNodes } from "./ast.js";
import { isScan } from "./scans.js";

const ALL = [ANY_COLUMN];

/** What is asked of each common table expression in scope. One that is never read has no list. */
type Ctes = Map<string, { asked?: string[] }>;

/**
 * The columns of its files that a written-out query can depend on: those that it returns, filters, joins or sorts on.
 * The profile cannot tell, since a filter that statistics decide leaves no trace in it. Names are followed without
 * binding them, so there may be too many, but never too few.
 */
export function columnsUsed(query: Node): string[] {
  const used = new Set(followQuery(query, ALL, new Map()));
  return used.has(ANY_COLUMN) ? ALL : [...used].sort();
}

/** `used` is what `columnsUsed` gives. */
export function isAmong(used: string[], column: string): boolean {
  return used.includes(ANY_COLUMN) || used.includes(column.toLowerCase());
}

function followQuery(query: Node, asked: string[], outer: Ctes): string[] {
  const definitions = query.cte_map?.map ?? [];
  const scopes = [outer];
  for (const { key } of definitions) scopes.push(new Map(scopes.at(-1)).set(key.toLowerCase(), {}));
  const used = followBody({ ...query, cte_map: undefined }, asked, scopes.at(-1) ?? outer);
  for (const [index, { key, value }] of [...definitions.entries()].reverse()) {
    const askedOfCte = scopes[index + 1]?.get(key.toLowerCase())?.asked;
    if (askedOfCte) used.push(followQuery(value.query_node, value.aliases ? ALL : askedOfCte, scopes[index] ?? outer));
  }
  return [...new Set(used.flat())];
}

function followBody(query: Node, asked: string[], ctes: Ctes): string[][] {
  const tables = tablesIn(query.from_table);
  const takesAll = asked.includes(ANY_COLUMN) || dependsOnAllItems(query);
  const items = takesAll ? query.select_list : itemsAsked(query, asked);
  const body = { ...query, select_list: items };
  const isTableBody = (node: Node): boolean => tables.some((table) => table.subquery?.node === node);
  // A subquery may name this query's columns, unless it is the first table and so has no other to its left.
  const nodes = descendants(body, (node) => node !== tables[0]?.subquery?.node);
  const passedOn = items?.some((item) => item.class === "STAR") ? (takesAll ? ALL : asked) : [];
  const names = [...passedOn, ...nodes.flatMap(namesIn), ...(ownNodes(body).some(hidesNames) ? ALL : [])];
  const wholeRows = new Set<string | undefined>(nodes.map(bareName));
  const subqueries = ownNodes(body).flatMap((node) =>
    childrenOf(node)
      .filter((child) => isQueryNode(child) && !isTableBody(child))
      .map((child) => ({ node, child })),
  );
  return [
    ...tables.map((table) => followTable(table, wholeRows.has(nameOf(table)) ? ALL : names, ctes)),
    ...subqueries.map(({ node, child }) => followQuery(child, node.subquery_type === "EXISTS" ? [] : ALL, ctes)),
  ];
}

function followTable(table: Node, names: string[], ctes: Ctes): string[] {
  const asked = table.column_name_alias?.length ? ALL : names;
  if (isScan(table)) return asked;
  if (table.subquery) return followQuery(table.subquery.node, asked, ctes);
  const cte = ctes.get(table.qualified_name?.path?.at(-1)?.toLowerCase() ?? "");
  if (cte) cte.asked = [...new Set([...(cte.asked ?? []), ...asked])];
  return [];
}

function tablesIn(from: Node | undefined): Node[] {
  if (from?.type === "JOIN") return [from.left, from.right].flatMap(tablesIn);
  return from?.source ? tablesIn(from.source) : from ? [from] : [];
}

/** An item that nothing outside asks for can still be named by another item, or by a clause. */
function itemsAsked(query: Node, asked: string[]): Node[] | undefined {
  const aliasesNamed = (parts: Node[]): string[] => parts.flatMap((part) => ownNodes(part)).flatMap(namesIn);
  const computed = query.select_list?.filter((item) => item.alias || !item.column_names) ?? [];
  const named = new Set([...asked, ...aliasesNamed([{ ...query, select_list: computed }])]);
  return query.select_list?.filter((item) => {
    const name = (item.alias ?? item.column_names?.at(-1))?.toLowerCase();
    return name === undefined || named.has(name) || ownNodes(item).some((node) => node.function_name === "unnest");
  });
}

/** Through DISTINCT, or a GROUP BY or ORDER BY that goes by position or takes ALL. */
function dependsOnAllItems(query: Node): boolean {
  const keys = [
    ...(query.group_expressions ?? []),
    ...(modifierOf(query, "ORDER")?.orders ?? []).map((order) => order.expression),
  ];
  const goesByPosition = keys.some((key) => key.literal || key.class === "STAR");
  return goesByPosition || query.aggregate_handling === "FORCE_AGGREGATES" || !!modifierOf(query, "DISTINCT");
}

/** Each part of a name may be a table, a column or a field. */
function namesIn(node: Node): string[] {
  return (node.column_names ?? node.using_columns ?? []).map((name) => name.toLowerCase());
}

/** These take columns without naming them. */
function hidesNames(node: Node): boolean {
  const takesStar = (node.class ? childrenOf(node) : []).some((child) => child.class === "STAR");
  const isInWhere = node.where_clause?.class === "STAR";
  const isByPosition = node.class === "POSITIONAL_REFERENCE" || node.ref_type === "NATURAL" || node.type === "PIVOT";
  return takesStar || isInWhere || isByPosition || !!node.rename_list || (node.class === "STAR" && !!node.expr);
}

function nameOf(table: Node): string | undefined {
  return (table.alias ?? table.qualified_name?.path?.at(-1))?.toLowerCase();
}
