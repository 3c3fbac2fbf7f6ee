import { z } from "zod";
import { Attribute } from "../core/attributes.js";
import { HOLDS_CREDENTIALS, holdsCredentials, MAX_REPLAY_BYTES } from "../core/replay.js";
import type { Obstacle, Span } from "../core/span.js";
import { storable } from "../core/text.js";
import { requireModestJson } from "./json-size.js";
import { statementOf } from "./known-statements.js";
import { type Attributes, Slot } from "./otlp/attributes.js";
import type { Statement } from "./statement.js";
import { stockPgReplay } from "./stock-pg.js";

const schema = z.union([
  z.object({
    sql: z.string(),
    parameters: z.array(z.object({ name: z.string(), type: z.unknown().optional(), value: z.unknown() })).optional(),
  }),
  z.object({ obstacle: z.string().max(512) }),
]);

const stoppedBy = (detail: string): Obstacle => ({ reason: "not_replayable", detail });

const REFUSED: Obstacle = {
  reason: "refused",
  detail: "A rerun is one read-only SELECT, so the text of anything else is not kept.",
};
const TOO_LONG = stoppedBy(`The query is over ${MAX_REPLAY_BYTES / 1024} KiB.`);
const NO_TEXT = stoppedBy("The span has a query hash but no text.");
const CUT_SHORT = stoppedBy("The text was cut short by its sender.");
const SANITISED = stoppedBy(`The text is sanitised or has parameters, and there is no ${Attribute.replay}.`);
const MALFORMED = stoppedBy(
  `${Attribute.replay} is not JSON with an sql field. An attribute length limit may have cut it.`,
);

/** A `Replay` as JSON, or what plainly stops one. Every span pays for this, so the costly checks wait for `vetReplay`. */
export function readReplay(
  attributes: Attributes,
  system: string | undefined,
  text: string | undefined,
  statement: Statement,
): string | Obstacle {
  const attribute = attributes.text(Slot.replay);
  if (isTooLong(attribute ?? text ?? "")) return TOO_LONG;
  if (attribute !== undefined) {
    const looksRight = statement.isOneQuery && attribute.startsWith('{"sql":') && attribute.endsWith("}");
    return looksRight ? attribute : (obstacleTo(attribute, system) ?? attribute);
  }
  if (text === undefined) return NO_TEXT;
  if (!statement.isOneQuery) return REFUSED;
  if (text.endsWith("...") || text.endsWith("…")) return CUT_SHORT;
  if (system === "postgresql" && statement.numberedParameters !== undefined) {
    const replay = stockPgReplay(text, statement.numberedParameters, attributes.texts(Slot.postgresValues));
    return "obstacle" in replay ? stoppedBy(replay.obstacle) : JSON.stringify(replay);
  }
  return statement.hasPlaceholder ? SANITISED : JSON.stringify({ sql: text });
}

/** For a span that may become a sample: takes away a replay that cannot be run or must not be kept. */
export function vetReplay(span: Span): void {
  const obstacle = span.replay === undefined ? undefined : obstacleTo(span.replay, span.system);
  if (!obstacle) return;
  span.replay = undefined;
  span.obstacle = obstacle;
}

/** A character takes at most three bytes for each of its code units. */
function isTooLong(text: string): boolean {
  return 3 * text.length > MAX_REPLAY_BYTES && Buffer.byteLength(text) > MAX_REPLAY_BYTES;
}

function obstacleTo(json: string, system: string | undefined): Obstacle | undefined {
  let replay: z.infer<typeof schema>;
  try {
    // What nests more deeply can be parsed, but not written as JSON again.
    requireModestJson(Buffer.from(json));
    replay = schema.parse(JSON.parse(json));
  } catch {
    return MALFORMED;
  }
  if ("sql" in replay && system !== "pyarrow" && !statementOf(storable(replay.sql), system).isOneQuery) return REFUSED;
  if (holdsCredentials(json)) return stoppedBy(HOLDS_CREDENTIALS);
  return "obstacle" in replay ? stoppedBy(storable(replay.obstacle)) : undefined;
}
