import { type Shape, shapeOf } from "../../core/sql/shape.js";
import { isQuery, splitStatements, type Token, tokenise } from "../../core/sql/tokens.js";
import { safely } from "../safely.js";

/** A path that can be replayed is a literal, a list or a concatenation, so it never follows one of these. */
const NEVER_BEFORE_A_PATH =
  /^(=|==|<>|!=|<|<=|>|>=|\+|-|\*|\/|between|and|or|like|ilike|limit|offset|date|timestamp|timestamptz|interval|then|else)$/i;

export interface Text {
  statements: Token[][];
  /** Present when the last statement is a query. */
  query?: QueryText;
}

export interface QueryText {
  sql: string;
  shape: Shape;
  /** The same for two queries only if they name the same views, macros and paths. */
  planKey: string;
}

export function readText(sql: string): Text {
  const tokens = safely(() => tokenise(sql)) ?? [];
  const statements = splitStatements(tokens);
  if (!isQuery(statements.at(-1) ?? [])) return { statements };
  const shape = shapeOf(tokens);
  return { statements, query: { sql, shape, planKey: [shape.hash, ...possiblePaths(tokens)].join(" ") } };
}

function possiblePaths(tokens: Token[]): string[] {
  const found: string[] = [];
  let isInValueList = false;
  for (const [index, { kind, text }] of tokens.entries()) {
    const before = tokens[index - 1]?.text ?? "";
    if (kind !== "literal" && text !== ",") isInValueList = text === "(" && before.toLowerCase() === "in";
    const isValue = kind === "literal" || kind === "parameter" || kind === "quoted";
    if (isValue && !isInValueList && !NEVER_BEFORE_A_PATH.test(before)) found.push(text);
  }
  return found;
}
