import { Attribute } from "../core/attributes.js";
import { MAX_REPLAY_BYTES, type NoReplay, type Replay } from "../core/replay.js";

const JSON_DATE = /^"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)"$/;

/** `@opentelemetry/instrumentation-pg` makes text of every parameter, and some texts can stand for two values. */
const AMBIGUITIES: [RegExp, string][] = [
  [/^null$/, "may be NULL or a word"],
  [/^\[.*\]$/s, "may be an array or JSON"],
  [/[^\t\n\r -\ufffc\ufffe\uffff]/, "may be bytes that were decoded as text"],
];

/** The replay of a span from the stock instrumentation, whose text has `$1` and so on. */
export function stockPgReplay(sql: string, needed: number, values: string[] | undefined): Replay | NoReplay {
  if (!values) {
    return {
      obstacle: `The query's parameters are missing. Set enhancedDatabaseReporting to send ${Attribute.postgresValues}.`,
    };
  }
  if (values.length !== needed) {
    return { obstacle: `The query takes ${needed} parameters, and ${Attribute.postgresValues} has ${values.length}.` };
  }
  if (values.reduce((length, value) => length + value.length, sql.length) > MAX_REPLAY_BYTES) {
    return { obstacle: `The query and its parameters are over ${MAX_REPLAY_BYTES / 1024} KiB.` };
  }
  for (const [at, value] of values.entries()) {
    const [, doubt] = AMBIGUITIES.find(([pattern]) => pattern.test(value)) ?? [];
    if (doubt) return { obstacle: `Parameter $${at + 1} is ambiguous: it ${doubt}. instrumentPg sends it exactly.` };
  }
  return { sql, parameters: values.map((value, at) => ({ name: `${at + 1}`, value: value.replace(JSON_DATE, "$1") })) };
}
