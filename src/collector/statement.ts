import { MAX_REPLAY_BYTES } from "../core/replay.js";
import { shapeOf } from "../core/sql/shape.js";
import { firstTable, isQuery, knowsLiteralsOf, splitStatements, type Token, tokenise } from "../core/sql/tokens.js";
import { storable } from "../core/text.js";
import { hasPlaceholder } from "./placeholders.js";

/** Their stock instrumentations send no table, and what follows FROM is never a literal. */
const NAMES_NO_TABLE = new Set(["postgresql", "clickhouse", "pyarrow"]);
const TRANSACTION_CONTROL = /^(begin|start|commit|end|rollback|abort|savepoint|release)$/i;
/** As it can follow or sit in a WITH clause. */
const WRITE = /\b(insert into|delete from|merge into)\b|[()] update\b.{1,300}? set\b/i;

/** What a query's text says, whatever its literals are. */
export interface Statement {
  /** Absent for text without tokens. */
  hash?: string;
  /** Absent too where a literal might be taken for a name. */
  normalisedText?: string;
  table?: string;
  isTransactionControl: boolean;
  isOneQuery: boolean;
  hasPlaceholder: boolean;
  /** The highest of `$1`, `$2` and so on. Absent if there is no such parameter. */
  numberedParameters?: number;
}

export function describeStatement(sql: string, system: string | undefined): Statement {
  const tokens = tokenise(sql.slice(0, MAX_REPLAY_BYTES), system);
  const shape = tokens.length > 0 ? shapeOf(tokens) : undefined;
  const statements = splitStatements(tokens);
  const mayShowText = system ? knowsLiteralsOf(system) : isQuery(tokens);
  const numbered = tokens.filter(({ kind, text }) => kind === "parameter" && text.startsWith("$"));
  const highest = numbered.reduce((most, { text }) => Math.max(most, Number(text.slice(1)) || 0), 0);
  const table = NAMES_NO_TABLE.has(system ?? "") ? firstTable(tokens) : undefined;
  return {
    hash: shape?.hash,
    normalisedText: shape && mayShowText ? storable(shape.text) : undefined,
    table: table && storable(table.slice(0, 255)),
    isTransactionControl: statements.length === 1 && TRANSACTION_CONTROL.test(tokens[0]?.text ?? ""),
    isOneQuery: statements.length === 1 && onlyReads(statements[0] ?? []),
    hasPlaceholder: hasPlaceholder(tokens, system),
    numberedParameters: numbered.length > 0 ? highest : undefined,
  };
}

function onlyReads(statement: Token[]): boolean {
  if (!isQuery(statement)) return false;
  const hasWithClause = statement.some(({ text }) => /^with$/i.test(text));
  const syntax = ({ kind, text }: Token): string => (kind === "word" || kind === "symbol" ? text : "?");
  return !hasWithClause || !WRITE.test(statement.map(syntax).join(" "));
}
