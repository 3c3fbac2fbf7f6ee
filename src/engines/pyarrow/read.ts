import { quoteIdentifier } from "../../core/sql/quote.js";
import { type Literal, readLiteral } from "./literal.js";

const COMPARISONS = ["=", "==", "!=", "<", "<=", ">", ">="];
const MEMBERSHIPS = ["in", "not in"];
const KEYS = ["table", "columns", "filters"];

export type Condition = [column: string, operator: string, value: Literal];

/** What stands in for SQL on PyArrow: the arguments of `pyarrow.parquet.read_table`. */
export interface Read {
  table: string;
  /** Null for all. */
  columns: string[] | null;
  /** A row passes if it meets all conditions of any one list. Empty for no filter. */
  filters: Condition[][];
}

/** From `{"table": …, "columns": […], "filters": […]}`. An error's message is a clause, and quotes no value. */
export function parseRead(text: string): Read {
  const fields = readLiteral(text);
  if (!(fields instanceof Map) || [...fields.keys()].some((key) => !KEYS.includes(key))) {
    throw new Error(`it must be an object with no keys but ${KEYS.join(", ")}`);
  }
  const [table, columns = null, filters] = KEYS.map((key) => fields.get(key));
  if (typeof table !== "string") throw new Error("table must be the name of one of the source's tables");
  if (columns !== null && !(Array.isArray(columns) && columns.every((name) => typeof name === "string"))) {
    throw new Error("columns must be a list of names");
  }
  const disjunction = disjunctionOf(filters ?? []);
  if (columns?.length === 0 && disjunction.length > 0) throw new Error("a read with filters must have a column");
  return { table, columns: columns as string[] | null, filters: disjunction };
}

function disjunctionOf(filters: Literal): Condition[][] {
  if (Array.isArray(filters)) {
    const lists = filters.length > 0 && filters.every(isCondition) ? [filters] : filters;
    if (lists.every((list) => isFilled(list) && list.every(isCondition))) return lists as Condition[][];
  }
  const operators = [...COMPARISONS, ...MEMBERSHIPS].join(", ");
  throw new Error(
    `filters must be a list of (column, operator, value), or a list of such lists, with one of ${operators}`,
  );
}

function isCondition(item: Literal): boolean {
  if (!Array.isArray(item) || item.length !== 3 || typeof item[0] !== "string") return false;
  const [, operator, value = null] = item;
  const isScalar = (one: Literal): boolean => !Array.isArray(one) && !(one instanceof Map);
  if (MEMBERSHIPS.includes(operator as string)) return Array.isArray(value) && value.every(isScalar);
  return COMPARISONS.includes(operator as string) && isScalar(value);
}

function isFilled(value: Literal): value is Literal[] {
  return Array.isArray(value) && value.length > 0;
}

/** Undefined for all. */
export function columnsUsed({ columns, filters }: Read): string[] | undefined {
  return columns ? [...new Set([...columns, ...filters.flat().map(([column]) => column)])] : undefined;
}

/** The read as SQL with 0 for each value, from which it gets its shape. */
export function asSql({ table, columns, filters }: Read): string {
  const name = (text: string): string => (/^[a-z_]\w*$/.test(text) ? text : quoteIdentifier(text));
  const condition = ([column, operator]: Condition): string =>
    `${name(column)} ${operator} ${MEMBERSHIPS.includes(operator) ? "(0)" : 0}`;
  const where = filters.map((all) => all.map(condition).join(" AND ")).join(" OR ");
  return `SELECT ${columns?.map(name).join(", ") ?? "*"} FROM ${name(table)}${where && ` WHERE ${where}`}`;
}
