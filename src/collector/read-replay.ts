import { z } from "zod";
import { Attribute } from "../core/attributes.js";
import { HOLDS_CREDENTIALS, holdsCredentials, MAX_REPLAY_BYTES } from "../core/replay.js";
import type { Span } from "../core/span.js";
import { isQuery, splitStatements, type Token, tokenise } from "../core/sql/tokens.js";
import { storable } from "../core/text.js";
import type { Attributes } from "./otlp/attributes.js";
import { hasPlaceholder } from "./placeholders.js";
import { stockPgReplay } from "./stock-pg.js";

const schema = z.union([
  z.object({ obstacle: z.string().max(1000) }),
  z.object({
    sql: z.string(),
    parameters: z.array(z.object({ name: z.string(), method: z.string().optional() })).optional(),
  }),
]);

type Replayable = Pick<Span, "replay" | "obstacle">;

const stoppedBy = (detail: string): Replayable => ({ obstacle: { reason: "not_replayable", detail } });

const REFUSED: Replayable = {
  obstacle: { reason: "refused", detail: "A rerun is one read-only SELECT, so the text of anything else is not kept." },
};
/** As it can follow or sit in a WITH clause. */
const WRITE = /\b(insert into|delete from|merge into)\b|[()] update\b.{1,300}? set\b/i;

/** A span that cannot be replayed is still stored, with what stops it. */
export function readReplay(
  attributes: Attributes,
  system: string | undefined,
  text: string | undefined,
  tokens: Token[],
): Replayable {
  const attribute = attributes.text(Attribute.replay);
  if (Buffer.byteLength(attribute ?? text ?? "") > MAX_REPLAY_BYTES) {
    return stoppedBy(`The query is over ${MAX_REPLAY_BYTES / 1024} KiB.`);
  }
  if (attribute !== undefined) return fromAttribute(attribute, system);
  if (text === undefined) return stoppedBy("The span has a query hash but no text.");
  if (!isOneQuery(tokens)) return REFUSED;
  if (holdsCredentials(text)) return stoppedBy(HOLDS_CREDENTIALS);
  if (/(\.\.\.|…)$/.test(text)) return stoppedBy("The text was cut short by its sender.");
  if (system === "postgresql" && tokens.some(({ kind, text }) => kind === "parameter" && text.startsWith("$"))) {
    return fromAttribute(
      JSON.stringify(stockPgReplay(text, tokens, attributes.texts(Attribute.postgresValues))),
      system,
    );
  }
  if (hasPlaceholder(tokens, system)) {
    return stoppedBy(`The text is sanitised or has parameters, and there is no ${Attribute.replay}.`);
  }
  return { replay: JSON.stringify({ sql: text }) };
}

function isOneQuery(tokens: Token[]): boolean {
  const [statement = [], another] = splitStatements(tokens);
  if (another || !isQuery(statement)) return false;
  const hasWithClause = statement.some(({ text }) => /^with$/i.test(text));
  const syntax = ({ kind, text }: Token): string => (kind === "word" || kind === "symbol" ? text : "?");
  return !hasWithClause || !WRITE.test(statement.map(syntax).join(" "));
}

function fromAttribute(json: string, system: string | undefined): Replayable {
  try {
    const replay = schema.parse(JSON.parse(json));
    if ("sql" in replay && system !== "pyarrow" && !isOneQuery(tokenise(replay.sql, system))) return REFUSED;
    if (holdsCredentials(json)) return stoppedBy(HOLDS_CREDENTIALS);
    return "obstacle" in replay ? stoppedBy(storable(replay.obstacle)) : { replay: storable(json) };
  } catch {
    return stoppedBy(`${Attribute.replay} is not JSON with an sql field. An attribute length limit may have cut it.`);
  }
}
