import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { Attribute } from "../../core/attributes.js";
import { parseExactJson } from "../../metadata/tables/exact-json.js";
import type { EncodedSpan, ExportResponse } from "../otlp/encoding.js";
import { readBody } from "../otlp/http.js";
import { eventSchema, isFinishedQuery, keyValues, spanOf } from "./event.js";

export const TRINO_EVENTS_PATH = "/v1/trino";

/** Takes what Trino's HTTP event listener posts. `?source=` names the source, where there are several clusters. */
export function trinoRoutes(collect: (spans: EncodedSpan[]) => Promise<ExportResponse>): Hono {
  return new Hono().post(TRINO_EVENTS_PATH, async (context) => {
    const body = String(await readBody(context));
    const { data: event, error } = eventSchema.safeParse(parseOrUndefined(body));
    if (error) {
      const where = error.issues[0]?.path.join(".") || "its JSON";
      throw new HTTPException(400, { message: `The body is not one of Trino's query events: see ${where}.` });
    }
    if (!isFinishedQuery(event)) return context.json({});
    const resourceAttributes = keyValues({ [Attribute.service]: event.context.source });
    return context.json(
      await collect([{ resourceAttributes, decode: () => spanOf(event, context.req.query("source")) }]),
    );
  });
}

function parseOrUndefined(json: string): unknown {
  try {
    return parseExactJson(json);
  } catch {
    return undefined;
  }
}
