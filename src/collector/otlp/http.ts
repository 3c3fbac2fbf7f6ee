import type { Context, Handler } from "hono";
import { HTTPException } from "hono/http-exception";
import { readBody } from "../body.js";
import type { Collector } from "../collector.js";
import { decodeRequest, type Encoding, rpcCodeOf } from "./encoding.js";
import { json } from "./json.js";
import { protobuf } from "./protobuf.js";

export const TRACES_PATH = "/v1/traces";

export function httpExport(collector: Collector): Handler {
  return async (context) => {
    if (context.req.method !== "POST") {
      context.header("Allow", "POST");
      throw new HTTPException(405, { message: "Send spans with POST." });
    }
    const encoding = encodingOf(context);
    if (!encoding) {
      throw new HTTPException(415, { message: `Content-Type must be ${protobuf.contentType} or ${json.contentType}.` });
    }
    const response = await collector.collect(async (hold) => decodeRequest(encoding, await readBody(context, hold)));
    return respond(context, encoding, encoding.encodeResponse(response), 200);
  };
}

/** An error as a `google.rpc.Status`, in protobuf if the request was, and otherwise in JSON. */
export function errorResponse(context: Context, { status, message }: HTTPException): Response {
  const encoding = encodingOf(context) ?? json;
  // OTLP allows either status for overload, and Python's exporter drops its batch on a 429.
  const wouldDrop = status === 429 && context.req.header("User-Agent")?.includes("OTel-OTLP-Exporter-Python");
  return respond(context, encoding, encoding.encodeError(rpcCodeOf(status), message), wouldDrop ? 503 : status);
}

function encodingOf(context: Context): Encoding | undefined {
  const mediaType = context.req.header("Content-Type")?.split(";")[0]?.trim().toLowerCase();
  return [protobuf, json].find(({ contentType }) => contentType === mediaType);
}

function respond(context: Context, encoding: Encoding, body: Uint8Array, status: HTTPException["status"]): Response {
  return context.body(new Uint8Array(body), status, { "Content-Type": encoding.contentType });
}
