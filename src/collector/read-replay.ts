import { z } from "zod";
import { Attribute } from "../core/attributes.js";
import { HOLDS_CREDENTIALS, holdsCredentials, MAX_REPLAY_BYTES } from "../core/replay.js";
import type { Span } from "../core/span.js";
import type { Token } from "../core/sql/tokens.js";
import { storable } from "../core/text.js";
import type { Attributes } from "./otlp/attributes.js";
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
  if (holdsCredentials(attribute ?? text ?? "")) return stoppedBy(HOLDS_CREDENTIALS);
  if (attribute !== undefined) return fromAttribute(attribute);
  if (text === undefined) return stoppedBy("The span has a query hash but no text.");
  if (/(\.\.\.|…)$/.test(text)) return stoppedBy("The text was cut short by its sender.");
  if (system === "postgresql" && tokens.some(({ kind, text }) => kind === "parameter" && text.startsWith("$"))) {
    return fromAttribute(JSON.stringify(stockPgReplay(text, tokens, attributes.texts(Attribute.postgresValues))));
  }
  if (tokens.some(({ kind }) => kind === "parameter")) {
    return stoppedBy(`The text is sanitised or has parameters, and there is no ${Attribute.replay}.`);
  }
  return { replay: JSON.stringify({ sql: text }) };
}

function fromAttribute(json: string): Replayable {
  try {
    const replay = schema.parse(JSON.parse(json));
    return "obstacle" in replay ? stoppedBy(storable(replay.obstacle)) : { replay: storable(json) };
  } catch {
    return stoppedBy(`${Attribute.replay} is not JSON with an sql field. An attribute length limit may have cut it.`);
  }
}
