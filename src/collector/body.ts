import type { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { messageOf } from "../core/errors.js";
import { type Hold, tooLarge } from "./limits.js";

const MAX_BODY_MIB = 64;
const MAX_BODY_BYTES = MAX_BODY_MIB * 2 ** 20;
const GUNZIP_CHUNK_BYTES = 256 * 1024;

export async function readBody(context: Context, hold: Hold): Promise<Buffer> {
  return decompress(await receive(context, hold), context.req.header("Content-Encoding"), hold);
}

export function receive(context: Context, hold: Hold): Promise<Buffer> {
  const limit = `${MAX_BODY_MIB} MiB`;
  if (Number(context.req.header("Content-Length")) > MAX_BODY_BYTES) tooLarge(limit);
  return gather((context.env as HttpBindings).incoming, hold, limit, "The body did not arrive whole");
}

export async function decompress(body: Buffer, compression: string | undefined, hold: Hold): Promise<Buffer> {
  const name = compression?.toLowerCase() || "identity";
  if (name === "identity") return body;
  if (name !== "gzip") throw new HTTPException(415, { message: "The compression must be gzip, or none." });
  const stream = createGunzip({ chunkSize: GUNZIP_CHUNK_BYTES }).end(body);
  const limit = `${MAX_BODY_MIB} MiB once decompressed`;
  return gather(stream, hold, limit, "The body is not valid gzip").finally(() => stream.destroy());
}

/** The stream is left open on a refusal, so that the sender gets to read why. */
async function gather(stream: Readable, hold: Hold, limit: string, failure: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) tooLarge(limit);
      hold(chunk.length);
      chunks.push(chunk);
    }
  } catch (error) {
    throw error instanceof HTTPException
      ? error
      : new HTTPException(400, { message: `${failure}: ${messageOf(error)}.` });
  }
  return Buffer.concat(chunks, size);
}
