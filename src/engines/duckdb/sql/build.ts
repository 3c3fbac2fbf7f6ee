import type { Node } from "./ast.js";

function constant(kind: string, text: string): Node {
  return { class: "CONSTANT", type: "VALUE_CONSTANT", literal: { kind, text } };
}

export const string = (text: string): Node => constant("STRING", text);
export const integer = (value: number): Node => constant("INTEGER", String(value));
export const TRUE = constant("BOOLEAN", "true");

/** `COLUMNS(*)`, which alone in an ORDER BY is `ALL`. */
export const ALL_COLUMNS: Node = { class: "STAR", type: "STAR", columns: true };

export function column(names: string[]): Node {
  return { class: "COLUMN_REF", type: "COLUMN_REF", column_names: names };
}

export function call(name: string, ...operands: Node[]): Node {
  return {
    class: "FUNCTION",
    type: "FUNCTION",
    function_name: name,
    qualified_name: { path: [name] },
    order_bys: { type: "ORDER_MODIFIER" },
    arguments: operands.map((expression) => ({ expression })),
  };
}

export function operator(type: string, ...children: Node[]): Node {
  return { class: "OPERATOR", type, children };
}

export function caseWhen(condition: Node, then: Node, otherwise: Node): Node {
  const branches = { case_checks: [{ when_expr: condition, then_expr: then }], else_expr: otherwise };
  return { class: "CASE", type: "CASE_EXPR", ...branches };
}

export function subquery(node: Node): Node {
  return { type: "SUBQUERY", subquery: { node } };
}

export function selectAllFrom(table: Node): Node {
  return {
    type: "SELECT_NODE",
    cte_map: {},
    select_list: [{ class: "STAR", type: "STAR", columns: false }],
    from_table: table,
    aggregate_handling: "STANDARD_HANDLING",
  };
}

/** `(SELECT expression)`. */
export function scalarSubquery(expression: Node): Node {
  const node = { ...selectAllFrom({ type: "EMPTY" }), select_list: [expression] };
  return { ...subquery(node), class: "SUBQUERY", subquery_type: "SCALAR", comparison_type: "INVALID" };
}

/** `read_parquet(path)` in place of a table reference, under the same names. */
export function parquetScan(path: string, reference: Node, name: string): Node {
  const { alias = name, column_name_alias, sample } = reference;
  const scan = { type: "TABLE_FUNCTION", with_ordinality: "WITHOUT_ORDINALITY", alias, column_name_alias, sample };
  return { ...scan, function: call("read_parquet", string(path)) };
}
