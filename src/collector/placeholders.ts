import type { Token } from "../core/sql/tokens.js";

/** Words that stand next to a value, and never for one. */
const KEYWORDS = new Set(
  `select distinct all from where and or not is in like ilike similar to escape between symmetric case when then else end
   as on by group order having limit offset fetch first next row rows range groups preceding following union intersect
   except for asc desc interval zone at collate join left right inner full cross`.split(/\s+/),
);

/** Whether a value is missing from the text. In PostgreSQL a `?` between two operands is an operator, as in `doc ? 'a'`. */
export function hasPlaceholder(tokens: Token[], system: string | undefined): boolean {
  return tokens.some(({ kind }, at) => kind === "parameter" && !(system === "postgresql" && isOperator(tokens, at)));
}

function isOperator(tokens: Token[], at: number): boolean {
  if (tokens[at]?.text !== "?") return false;
  const before = tokens[at - 1]?.text === "@" ? at - 2 : at - 1;
  let after = at + 1;
  // The rest of `?|`, `?&`, `?#`, `?-`, `?-|` and `?||`.
  while (/^([|&#-]|\|\|)$/.test(tokens[after]?.text ?? "") && tokens[after]?.at === (tokens[at]?.at ?? 0) + after - at)
    after++;
  return isOperand(tokens[before], /^[)\]]$/) && isOperand(tokens[after], /^\($/);
}

function isOperand(token: Token | undefined, bracket: RegExp): boolean {
  if (!token || token.kind === "parameter") return false;
  return token.kind === "symbol" ? bracket.test(token.text) : !KEYWORDS.has(token.text.toLowerCase());
}
