/** The parts of `json_serialize_sql`'s tree that prunewatch reads. Empty and null fields are absent. */
export interface Node {
  /** Expressions have a class; query nodes, table references and modifiers have only a type. */
  class?: string;
  type?: string;
  alias?: string;
  qualified_name?: { path?: string[] };

  // Expressions
  column_names?: string[];
  literal?: { kind: string; text?: string };
  identifier?: string;
  function_name?: string;
  arguments?: Argument[];
  children?: Node[];
  child?: Node;
  type_expr?: Node;
  lhs?: Node;
  input?: Node;
  lower?: Node;
  upper?: Node;
  columns?: boolean;
  expr?: Node;
  rename_list?: unknown[];
  subquery_type?: string;
  comparison_type?: string;
  filter?: Node;
  order_bys?: Node;

  // Windows
  partitions?: Node[];
  arg_orders?: Order[];
  filter_expr?: Node;
  start?: string;
  end?: string;

  // Queries and their modifiers
  cte_map?: { map?: { key: string; value: { query_node: Node; aliases?: string[] } }[] };
  cte_name?: string;
  key_targets?: Node[];
  select_list?: Node[];
  from_table?: Node;
  group_expressions?: Node[];
  group_sets?: number[][];
  aggregate_handling?: string;
  where_clause?: Node;
  qualify?: Node;
  sample?: unknown;
  modifiers?: Node[];
  orders?: Order[];
  offset?: Node;
  distinct_on_targets?: Node[];

  // Table references
  function?: Node;
  subquery?: { node: Node };
  column_name_alias?: string[];
  with_ordinality?: string;
  ref_type?: string;
  join_type?: string;
  using_columns?: string[];
  condition?: Node;
  source?: Node;
  left?: Node;
  right?: Node;
}

export interface Argument {
  name?: string;
  expression: Node;
}

export interface Order {
  type: string;
  null_order: string;
  expression: Node;
}

/** The nearest nodes below `value`, through any lists and wrappers. */
export function childrenOf(value: object, found: Node[] = []): Node[] {
  for (const member of Object.values(value)) {
    if (typeof member !== "object" || member === null) continue;
    if (typeof member.type === "string") found.push(member);
    else childrenOf(member, found);
  }
  return found;
}

/** `root` and all below it, children first. Nodes that fail `enter` are left out with all that they hold. */
export function descendants(root: Node, enter: (node: Node) => boolean = () => true, found: Node[] = []): Node[] {
  for (const child of childrenOf(root)) if (enter(child)) descendants(child, enter, found);
  found.push(root);
  return found;
}

export function isQueryNode(node: Node): boolean {
  return node.type?.endsWith("_NODE") ?? false;
}

/** What belongs to this query or expression, and not to a subquery in it. */
export function ownNodes(root: Node): Node[] {
  return descendants(root, (node) => !isQueryNode(node));
}

export function modifierOf(query: Node, kind: "ORDER" | "LIMIT" | "DISTINCT"): Node | undefined {
  return query.modifiers?.find(({ type }) => type === `${kind}_MODIFIER`);
}

/** The lower-case name of a called function, or the empty string. */
export function calledName(node: Node | undefined): string {
  return node?.function_name?.toLowerCase() ?? "";
}

export function argumentsOf(node: Node | undefined): Node[] {
  return node?.arguments?.map(({ expression }) => expression) ?? [];
}

/** The lower-case name of an unqualified column, or the empty string. */
export function bareName(node: Node): string {
  return node.column_names?.length === 1 ? (node.column_names[0] ?? "").toLowerCase() : "";
}

/** Turns `node` into `replacement` where it stands. */
export function become(node: Node, replacement: Node): void {
  for (const key of Object.keys(node)) delete node[key as keyof Node];
  Object.assign(node, replacement);
}
