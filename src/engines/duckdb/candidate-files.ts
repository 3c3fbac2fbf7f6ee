import type { DuckDBConnection } from "@duckdb/node-api";
import type { CandidateFiles } from "../../core/backfill.js";
import type { Parameter } from "../../core/replay.js";
import { parseValue } from "../../metadata/auditor/parse-value.js";
import type { Scalar } from "../../metadata/auditor/scalar.js";
import { listTable } from "../../metadata/files/table-files.js";
import { claimsOf } from "../../metadata/tables/claims.js";
import { ALWAYS, type Comparison, type Condition, mayMatch } from "../../metadata/tables/may-match.js";
import { type Column, columnsOf, type Primitive } from "../../metadata/tables/schema.js";
import type { RerunRequest } from "../engine.js";
import { bind, closeParameterGaps } from "./bind.js";
import { operandsOf } from "./layout/filters.js";
import { contextOf } from "./prepare.js";
import { become, descendants, isQueryNode, type Node } from "./sql/ast.js";
import { expand } from "./sql/expand.js";
import { guard } from "./sql/guard.js";
import { Names } from "./sql/names.js";
import type { Parser } from "./sql/parser.js";
import { columnNameOf, columnNamesIn } from "./sql/predicate.js";
import { deskFor, sandboxFor } from "./workbench.js";

const COMPARISONS: Record<string, [asWritten: Comparison, reversed: Comparison]> = {
  COMPARE_EQUAL: ["=", "="],
  COMPARE_LESSTHAN: ["<", ">"],
  COMPARE_LESSTHANOREQUALTO: ["<=", ">="],
  COMPARE_GREATERTHAN: [">", "<"],
  COMPARE_GREATERTHANOREQUALTO: [">=", "<="],
};

interface Scope {
  /** By the lower-case names that the query may use. */
  columns: Map<string, Column>;
  /** In a join, a NULL may stand for a missing row, and not for any in a file. */
  isAlone: boolean;
  connection: DuckDBConnection;
  parser: Parser;
  parameters: Parameter[];
}

/**
 * How many files of a Delta or Iceberg table its own statistics leave for a query. It goes by the WHERE clauses that
 * stand right on the table, and reads no data. Null for any other table, and for a query that does not name it.
 */
export async function candidateFiles(request: RerunRequest, table: string): Promise<CandidateFiles | null> {
  const { source, replay } = request;
  const { schema, files } = await listTable(source.tables[table]?.path ?? "");
  if (!schema) return null;
  const context = await contextOf(request);
  const { parser } = await deskFor(context.settings);
  const { query, tables } = await expand(replay.sql, new Names(context.definitions, context), parser);
  guard(query);
  const { connection } = await sandboxFor(request, context.settings, []);

  const parts: Condition[] = [];
  for (const reference of tables) {
    if (reference.qualified_name?.path?.at(-1)?.toLowerCase() !== table.toLowerCase()) continue;
    const select = descendants(query).find(({ from_table }) => joined(from_table).includes(reference));
    const names = ({ name }: Column): string[] => [name, `${reference.alias ?? table}.${name}`];
    const columns = new Map(
      columnsOf(schema.fields).flatMap((column) => names(column).map((name) => [name.toLowerCase(), column] as const)),
    );
    const scope = {
      columns,
      isAlone: select?.from_table === reference,
      connection,
      parser,
      parameters: replay.parameters ?? [],
    };
    parts.push(
      select?.where_clause && !reference.column_name_alias ? await conditionOf(select.where_clause, scope) : ALWAYS,
    );
  }
  if (parts.length === 0) return null;
  const candidates = files.filter(({ entry }) => !entry || mayMatch({ test: "or", parts }, claimsOf(entry)));
  return { candidates: candidates.length, files: files.length };
}

function joined(from: Node | undefined): Node[] {
  return from?.type === "JOIN" ? [from.left, from.right].flatMap(joined) : from ? [from] : [];
}

async function conditionOf(node: Node, scope: Scope): Promise<Condition> {
  const operands = operandsOf(node);
  const each = async (test: "and" | "or", makers: (() => Promise<Condition>)[]): Promise<Condition> => {
    const parts: Condition[] = [];
    for (const make of makers) parts.push(await make());
    return { test, parts };
  };
  if (node.class === "CONJUNCTION") {
    return each(
      node.type === "CONJUNCTION_AND" ? "and" : "or",
      operands.map((part) => () => conditionOf(part, scope)),
    );
  }
  const columnAt = (place: number): Column | undefined =>
    scope.columns.get(columnNameOf(operands[place])?.toLowerCase() ?? "");
  const isReversed = node.class === "COMPARISON" && !columnAt(0);
  const column = columnAt(Number(isReversed));
  const type = column?.field.type;
  if (!column || !type) return ALWAYS;
  const against = (test: Comparison, constant: Node | undefined) => async (): Promise<Condition> => {
    const value = constant && (await constantOf(constant, type, scope).catch(() => undefined));
    return value === undefined ? ALWAYS : { test, column: column.name, value };
  };
  switch (node.type) {
    case "OPERATOR_IS_NULL":
      return scope.isAlone ? { test: "null", column: column.name } : ALWAYS;
    case "OPERATOR_IS_NOT_NULL":
      return { test: "not null", column: column.name };
    case "COMPARE_BETWEEN":
      return each("and", [against(">=", operands[1]), against("<=", operands[2])]);
    case "COMPARE_IN":
      return each(
        "or",
        operands.slice(1).map((constant) => against("=", constant)),
      );
    default: {
      const test = COMPARISONS[node.type ?? ""]?.[Number(isReversed)];
      return test ? against(test, operands[Number(!isReversed)])() : ALWAYS;
    }
  }
}

/** Undefined unless the expression is a constant, and exactly a value of the type. */
async function constantOf(
  constant: Node,
  type: Primitive,
  { connection, parser, parameters }: Scope,
): Promise<Scalar | undefined> {
  if (columnNamesIn(constant).length > 0 || descendants(constant).some(isQueryNode)) return undefined;
  const query = await parser.parse(`SELECT CAST(CAST(v AS ${type.sql}) AS VARCHAR) WHERE CAST(v AS ${type.sql}) = v`);
  for (const node of descendants(query).filter(columnNameOf)) become(node, structuredClone(constant));
  closeParameterGaps(query);
  const text = await parser.print(query);
  guard(await parser.parse(text));
  const statement = await connection.prepare(text);
  try {
    bind(statement, parameters);
    const [[spelt] = []] = (await statement.runAndReadAll()).getRows();
    return typeof spelt === "string" ? parseValue(spelt, type.meaning) : undefined;
  } finally {
    statement.destroySync();
  }
}
