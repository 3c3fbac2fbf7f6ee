import type { Handler } from "hono";
import { HTTPException } from "hono/http-exception";
import { Attribute } from "../../core/attributes.js";
import { parseExactJson } from "../../metadata/tables/exact-json.js";
import { readBody } from "../body.js";
import type { Collector } from "../collector.js";
import { requireModestJson } from "../json-size.js";
import type { EncodedSpan } from "../otlp/encoding.js";
import { spansIn } from "../otlp/json.js";
import { eventSchema, isFinishedQuery, keyValues, spanOf } from "./event.js";

export const TRINO_EVENTS_PATH = "/v1/trino";

/** Takes what Trino's HTTP event listener posts. `?source=` names the source, where there are several clusters. */
export function trinoEvents(collector: Collector): Handler {
  return async (context) =>
    context.json(
      await collector.collect(async (hold) => spansOfEvent(await readBody(context, hold), context.req.query("source"))),
    );
}

function spansOfEvent(body: Buffer, source: string | undefined): EncodedSpan[] {
  requireModestJson(body);
  const { data: event, error } = eventSchema.safeParse(parseOrUndefined(String(body)));
  if (error) {
    const where = error.issues[0]?.path.join(".") || "its JSON";
    throw new HTTPException(400, { message: `The body is not one of Trino's query events: see ${where}.` });
  }
  if (!isFinishedQuery(event)) return [];
  const resource = { attributes: keyValues({ [Attribute.service]: event.context.source }) };
  return spansIn({ resourceSpans: [{ resource, scopeSpans: [{ spans: [spanOf(event, source)] }] }] });
}

function parseOrUndefined(json: string): unknown {
  try {
    return parseExactJson(json);
  } catch {
    return undefined;
  }
}
