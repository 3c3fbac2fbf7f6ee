import { splitStatements, type Token, tokenise } from "../../core/sql/tokens.js";
import { Inconclusive } from "../../core/verdict.js";

const MAX_DEPTH = 200;
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const OPENERS = new Set(["select", "with", "values", "table", "from", "("]);
const STRING = /^([benx]?'|\$)/i;

/** A token, or a pair of brackets with what is between them. */
export interface Item extends Pick<Token, "kind" | "text"> {
  spaced?: boolean;
  inside?: Level;
}

/** The items within one pair of brackets, or of the whole statement. A query's clauses are all on one level. */
export type Level = Item[];

export interface Call {
  name: string;
  brackets: Item & { inside: Level };
  /** What comes after its closing bracket. */
  rest: Level;
}

export function refuse(detail: string): never {
  throw new Inconclusive("refused", detail);
}

/** One query as nested brackets. That is all the syntax that the dialects share, and enough to tell what it leaves open. */
export function outline(sql: string, system: string): Level {
  const [tokens = [], another] = splitStatements(tokenise(sql, system));
  if (another || !OPENERS.has(tokens[0]?.text.toLowerCase() ?? "")) refuse("A rerun is one read-only SELECT.");
  const top: Level = [];
  const open: Item[] = [];
  for (const [index, { kind, text, at }] of tokens.entries()) {
    if (kind === "symbol" && text === CLOSERS[open.at(-1)?.text ?? ""]) {
      open.pop();
      continue;
    }
    if (kind === "symbol" && /[^!-~]|[)\]}]/.test(text)) refuse("The query has a stray bracket or character.");
    const before = tokens[index - 1];
    const touches = before && before.at + before.text.length === at;
    // Kept apart from what is before it, a string starts for the server where it starts here.
    const item: Item = { kind, text, spaced: !touches || (before.kind !== "symbol" && STRING.test(text)) };
    (open.at(-1)?.inside ?? top).push(item);
    if (kind === "symbol" && text in CLOSERS) open.push(Object.assign(item, { inside: [] }));
    if (open.length > MAX_DEPTH) refuse(`The query nests deeper than ${MAX_DEPTH} brackets.`);
  }
  if (open.length > 0) throw new Inconclusive("not_replayable", "The text ends inside a bracket.");
  return unwrapped(top);
}

function unwrapped(level: Level): Level {
  return level.length === 1 && level[0]?.inside ? unwrapped(level[0].inside) : level;
}

/** Without comments, so that the server runs just what was examined. */
export function print(level: Level): string {
  const printed = ({ text, spaced, inside }: Item): string =>
    `${spaced ? " " : ""}${text}${inside ? print(inside) + CLOSERS[text] : ""}`;
  return level.map(printed).join("");
}

/** Text to put into a level. */
export function verbatim(text: string): Item {
  return { kind: "symbol", text, spaced: true };
}

export function levelsOf(level: Level): Level[] {
  return [level, ...level.flatMap(({ inside }) => (inside ? levelsOf(inside) : []))];
}

/** The keyword at this place in lower case, or "" where there is none or the word is used as a name. */
export function keywordAt(level: Level, at: number): string {
  const item = level[at];
  return item?.kind === "word" && level[at - 1]?.text !== "." ? item.text.toLowerCase() : "";
}

/** Where the last of these phrases starts, or -1. */
export function findLast(level: Level, ...phrases: string[]): number {
  const split = phrases.map((phrase) => phrase.split(" "));
  return level.findLastIndex((_, at) =>
    split.some((words) => words.every((word, n) => keywordAt(level, at + n) === word)),
  );
}

export function has(level: Level, ...phrases: string[]): boolean {
  return findLast(level, ...phrases) >= 0;
}

/** The name that a word or a quoted identifier stands for. Words are folded as PostgreSQL folds them. */
export function nameOf(item: Item | undefined): string | undefined {
  if (item?.kind === "word") return item.text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  const quote = item?.text[0];
  return quote === '"' || quote === "`" ? item?.text.slice(1, -1).replaceAll(quote + quote, quote) : undefined;
}

/** It takes `IN (…)` and the like for calls too, which matters to no list of functions. */
export function callsOn(level: Level): Call[] {
  return level.flatMap((item, at) => {
    const name = item.text === "(" ? nameOf(level[at - 1]) : undefined;
    return name === undefined ? [] : [{ name, brackets: item as Call["brackets"], rest: level.slice(at + 1, at + 4) }];
  });
}

export function callsIn(query: Level): Call[] {
  return levelsOf(query).flatMap(callsOn);
}
