import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { codeOf, messageOf } from "../../core/errors.js";
import type { EncodedSpan, Encoding, ExportResponse } from "./encoding.js";
import { json } from "./json.js";
import { protobuf } from "./protobuf.js";

export const TRACES_PATH = "/v1/traces";

const MAX_BODY_MIB = 64;
const MAX_BODY_BYTES = MAX_BODY_MIB * 2 ** 20;
const MAX_SPANS = 100_000;

/** `google.rpc.Code` by HTTP status. The rest are INVALID_ARGUMENT. */
const RPC_CODES: Record<number, number> = { 401: 16, 403: 7, 404: 5, 405: 12, 413: 8, 503: 14 };
const INVALID_ARGUMENT = 3;

export function otlpRoutes(collect: (spans: EncodedSpan[]) => Promise<ExportResponse>): Hono {
  return new Hono()
    .post(TRACES_PATH, async (context) => {
      const encoding = encodingOf(context);
      if (!encoding) {
        throw new HTTPException(415, {
          message: `Content-Type must be ${protobuf.contentType} or ${json.contentType}.`,
        });
      }
      const spans = decode(encoding, await readBody(context));
      if (spans.length > MAX_SPANS) tooLarge(`${MAX_SPANS} spans`);
      return respond(context, encoding, encoding.encodeResponse(await collect(spans)), 200);
    })
    .all(TRACES_PATH, (context) => {
      context.header("Allow", "POST");
      throw new HTTPException(405, { message: "Send spans with POST." });
    });
}

/** An error as a `google.rpc.Status`, in protobuf if the request was, and otherwise in JSON. */
export function errorResponse(context: Context, { status, message }: HTTPException): Response {
  const encoding = encodingOf(context) ?? json;
  return respond(context, encoding, encoding.encodeError(RPC_CODES[status] ?? INVALID_ARGUMENT, message), status);
}

function encodingOf(context: Context): Encoding | undefined {
  const mediaType = context.req.header("Content-Type")?.split(";")[0]?.trim().toLowerCase();
  return [protobuf, json].find(({ contentType }) => contentType === mediaType);
}

function respond(context: Context, encoding: Encoding, body: Uint8Array, status: HTTPException["status"]): Response {
  return context.body(new Uint8Array(body), status, { "Content-Type": encoding.contentType });
}

export async function readBody(context: Context): Promise<Buffer> {
  const body = await receive(context.env as HttpBindings);
  const compression = context.req.header("Content-Encoding")?.toLowerCase() || "identity";
  if (compression === "identity") return body;
  if (compression !== "gzip") throw new HTTPException(415, { message: "Content-Encoding must be gzip, or absent." });
  return promisify(gunzip)(body, { maxOutputLength: MAX_BODY_BYTES }).catch((error: unknown) => {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") tooLarge(`${MAX_BODY_MIB} MiB once decompressed`);
    throw new HTTPException(400, { message: `The body is not valid gzip: ${messageOf(error)}.` });
  });
}

/** The request is left open on a refusal, so that the sender gets to read why. */
async function receive({ incoming }: HttpBindings): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) tooLarge(`${MAX_BODY_MIB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}

function decode(encoding: Encoding, body: Buffer): EncodedSpan[] {
  try {
    return encoding.decode(body);
  } catch (error) {
    throw new HTTPException(400, { message: `The body is not an OTLP trace request: ${messageOf(error)}.` });
  }
}

function tooLarge(limit: string): never {
  throw new HTTPException(413, { message: `A request may hold at most ${limit}. Send smaller batches.` });
}
