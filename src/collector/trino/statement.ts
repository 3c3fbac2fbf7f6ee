import { type Token, tokenise } from "../../core/sql/tokens.js";

/** The query behind `EXECUTE name USING …` or `EXECUTE IMMEDIATE '…' USING …`, with its parameters written in. */
export function executedQuery(query: string, prepared: string | undefined): string {
  const tokens = tokenise(query, "trino");
  if (tokens[0]?.text.toLowerCase() !== "execute") return query;
  const isImmediate = tokens[2]?.text.startsWith("'") ?? false;
  const text = isImmediate ? tokens[2]?.text.slice(1, -1).replaceAll("''", "'") : prepared;
  if (text === undefined) return query;
  const values = listed(query, tokens.slice(isImmediate ? 4 : 3));
  let written = "";
  let end = 0;
  for (const [index, { at }] of tokenise(text, "trino")
    .filter((token) => token.text === "?")
    .entries()) {
    written += `${text.slice(end, at)} ${values[index] ?? "?"} `;
    end = at + 1;
  }
  return written + text.slice(end);
}

/** An expression gets brackets, and a lone literal none, since `LIMIT` takes no others. */
function listed(query: string, tokens: Token[]): string[] {
  const items: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    depth += Number(/^[([]$/.test(token.text)) - Number(/^[)\]]$/.test(token.text));
    if (depth === 0 && token.text === ",") items.push([]);
    else items.at(-1)?.push(token);
  }
  return items.flatMap((item) => {
    const last = item.at(-1);
    const text = last && query.slice(item[0]?.at, last.at + last.text.length);
    return text === undefined ? [] : item.length === 1 ? text : `(${text})`;
  });
}
