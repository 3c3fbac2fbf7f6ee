import { tooLarge } from "./limits.js";

const MAX_DEPTH = 256;
const MAX_ITEMS = 8_000_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_BRACKET, OPEN_BRACE, CLOSE_BRACKET, CLOSE_BRACE] = Buffer.from('"\\,[{]}');

/** Parsed, a body of nothing but brackets takes fifty times its size. So they are counted first. */
export function requireModestJson(body: Buffer): void {
  let depth = 0;
  let items = 0;
  for (let at = 0; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) {
      for (at++; at < body.length && body[at] !== QUOTE; at++) if (body[at] === BACKSLASH) at++;
    } else if (byte === CLOSE_BRACKET || byte === CLOSE_BRACE) depth--;
    else if (byte === OPEN_BRACKET || byte === OPEN_BRACE || byte === COMMA) {
      if (byte !== COMMA && ++depth > MAX_DEPTH) tooLarge(`${MAX_DEPTH} levels of nesting`);
      if (++items > MAX_ITEMS) tooLarge(`${MAX_ITEMS} JSON values`);
    }
  }
}
