import { hash } from "node:crypto";
import { splitStatements, type Token } from "./tokens.js";

const MAX_TEXT_LENGTH = 8192;

/** A query without its literals, comments, letter case and spacing. */
export interface Shape {
  text: string;
  hash: string;
}

export function shapeOf(tokens: Token[]): Shape {
  const text = splitStatements(tokens).map(normalise).join("; ");
  return { text: text.slice(0, MAX_TEXT_LENGTH), hash: hash("sha256", text).slice(0, 16) };
}

const BEFORE_AN_OPERAND = new Set(
  "( [ , = == <> != < <= > >= + - * / select where and or not between when then else".split(" "),
);
const SPACED_BEFORE_BRACKET = new Set([...BEFORE_AN_OPERAND, ..."in from join as on over exists using".split(" ")]);
const QUOTED_PATH = /\/.*\.|\.parquet"$/i;
const NO_SPACE_BEFORE = new Set([",", ")", "]", ".", "::"]);
const NO_SPACE_AFTER = new Set(["(", "[", ".", "::"]);

function normalise(statement: Token[]): string {
  const words: string[] = [];
  for (const { kind, text } of statement) {
    if (kind === "literal" || kind === "parameter" || (kind === "quoted" && QUOTED_PATH.test(text)))
      pushPlaceholder(words);
    else words.push(kind === "word" ? text.toLowerCase() : text);
  }
  return words.map((word, index) => (isSpaced(words[index - 1], word) ? ` ${word}` : word)).join("");
}

/** A sign belongs to its number, and a list of any length has the shape of a list of one. */
function pushPlaceholder(words: string[]): void {
  if (words.at(-1) === "-" && BEFORE_AN_OPERAND.has(words.at(-2) ?? "")) words.pop();
  if (words.at(-1) === "," && words.at(-2) === "?" && /^[([]$/.test(words.at(-3) ?? "")) words.pop();
  else words.push("?");
}

function isSpaced(previous: string | undefined, word: string): boolean {
  if (previous === undefined || NO_SPACE_AFTER.has(previous) || NO_SPACE_BEFORE.has(word)) return false;
  return (word !== "(" && word !== "[") || SPACED_BEFORE_BRACKET.has(previous);
}
