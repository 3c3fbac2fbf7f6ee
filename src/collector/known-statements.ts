import { remember } from "../core/remember.js";
import { MAX_REPLAY_BYTES } from "../core/replay.js";
import { type Token, tokenise } from "../core/sql/tokens.js";
import { describeStatement, type Statement } from "./statement.js";

const MAX_CHARACTERS = 8_000_000;
const OVERHEAD_CHARACTERS = 200;

/** What looks like a plain string or a run of digits, with no regard to where it stands. */
const STRINGS_AND_DIGITS = /(')[^'\\]*'|(?<![\w$?])\d+(?!\w)/g;
/** It keeps a string's quote, to tell it from digits. Storable text holds no NUL of its own. */
const MARK = "\0$1";

const bySystem = new Map<string | undefined, Map<string, Statement | undefined>>();
let characters = 0;

/**
 * As `describeStatement`, for storable text. Texts that differ only in plain strings and digits share one description,
 * once the tokens of the first have shown that those places are literals.
 */
export function statementOf(sql: string, system: string | undefined): Statement {
  if (sql.length > MAX_REPLAY_BYTES) return describeStatement(sql, system);
  const known = bySystem.get(system);
  const same = known?.get(sql);
  if (same) return same;
  const template = sql.replace(STRINGS_AND_DIGITS, MARK);
  const alike = known?.get(template);
  if (alike) return alike;
  const statement = describeStatement(sql, system);
  const isTemplate = !known?.has(template) && masksOnlyLiterals(sql, tokenise(sql, system));
  makeRoomFor(sql);
  const kept = remember(bySystem, system, () => new Map());
  if (isTemplate) kept.set(template, statement);
  else kept.set(template, undefined).set(sql, statement);
  return statement;
}

/** A string must be a whole token, and digits must lie in a number, or other content could end the token elsewhere. */
function masksOnlyLiterals(sql: string, tokens: Token[]): boolean {
  let next = 0;
  for (const { 0: found, index } of sql.matchAll(STRINGS_AND_DIGITS)) {
    while ((tokens[next]?.at ?? Number.POSITIVE_INFINITY) <= index) next++;
    const token = tokens[next - 1];
    if (token?.kind !== "literal" || token.at + token.text.length < index + found.length) return false;
    if (found[0] === "'" ? token.text !== found : !/^[\d.]+$/.test(token.text)) return false;
  }
  return true;
}

/** The whole text counts, however short its template is: a name that is sliced from it keeps all of it in memory. */
function makeRoomFor(sql: string): void {
  characters += sql.length + OVERHEAD_CHARACTERS;
  if (characters > MAX_CHARACTERS) {
    bySystem.clear();
    characters = 0;
  }
}
