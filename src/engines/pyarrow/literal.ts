import { tokenise } from "../../core/sql/tokens.js";

const MAX_DEPTH = 8;
const CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}" };
const CONSTANTS = new Map<string, Literal>([
  ["null", null],
  ["None", null],
  ["true", true],
  ["True", true],
  ["false", false],
  ["False", false],
  ["nan", { number: "NaN" }],
  ["NaN", { number: "NaN" }],
  ["inf", { number: "Infinity" }],
  ["Infinity", { number: "Infinity" }],
]);

/** A number keeps its text, since a double would spoil a 64-bit integer or a decimal. */
export type Literal = null | boolean | string | { number: string } | { hex: string } | Literal[] | Map<string, Literal>;

/** Reads JSON, or the same as Python writes it, with tuples, sets, bytes and single quotes. No error quotes the text. */
export function readLiteral(text: string): Literal {
  const tokens = tokenise(text, "mysql");
  let at = 0;
  const fail = (): never => {
    throw new Error(`it is neither JSON nor a Python literal, at character ${(tokens[at - 1]?.at ?? text.length) + 1}`);
  };
  const take = (symbol: string): boolean => tokens[at]?.text === symbol && ++at > 0;
  const read = (depth: number): Literal => {
    const sign = take("-") ? "-" : "";
    const { text: word = "" } = tokens[at++] ?? {};
    const value = /^[\d.]/.test(word) ? { number: word } : CONSTANTS.get(word);
    if (value && typeof value === "object" && "number" in value) return { number: sign + value.number };
    if (sign) return fail();
    if (value !== undefined) return value;
    if (/^['"]/.test(word)) return unquote(word) ?? fail();
    if (/^b['"]/.test(word)) return bytesOf(unquote(word.slice(1))) ?? fail();
    const closer = CLOSERS[word];
    if (typeof closer !== "string" || depth === MAX_DEPTH) return fail();
    const items: Literal[] = [];
    let isObject = word === "{";
    while (!take(closer)) {
      const item = read(depth + 1);
      if (items.length === 0 && tokens[at]?.text !== ":") isObject = false;
      items.push(!isObject ? item : take(":") ? [item, read(depth + 1)] : fail());
      if (!take(",") && tokens[at]?.text !== closer) fail();
    }
    if (!isObject) return items;
    const fields = new Map(items as [string, Literal][]);
    const hex = fields.size === 1 ? fields.get("hex") : undefined;
    return typeof hex === "string" && /^[\da-f]*$/i.test(hex) && hex.length % 2 === 0 ? { hex } : fields;
  };
  const literal = read(0);
  return at === tokens.length ? literal : fail();
}

function bytesOf(text: string | undefined): Literal | undefined {
  return text === undefined || /[\u0100-\uffff]/.test(text)
    ? undefined
    : { hex: Buffer.from(text, "latin1").toString("hex") };
}

function unquote(quoted: string): string | undefined {
  const inner = quoted
    .slice(1, -1)
    .replace(/\\x|\\.|"/gs, (found) => ({ "\\x": "\\u00", "\\'": "'", '"': '\\"' })[found] ?? found);
  try {
    return quoted.length > 1 && quoted.at(-1) === quoted[0] ? JSON.parse(`"${inner}"`) : undefined;
  } catch {
    return undefined;
  }
}
