// One unary call, served by the same routes as HTTP. A gRPC library would read whole messages before the collector
// could refuse them, and would need tokens checked a second way.
import type { Http2Bindings } from "@hono/node-server";
import type { Context, Handler } from "hono";
import { HTTPException } from "hono/http-exception";
import { decompress, receive } from "../body.js";
import type { Collector } from "../collector.js";
import { decodeRequest, rpcCodeOf } from "./encoding.js";
import { protobuf } from "./protobuf.js";

export const EXPORT_METHOD = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

/** A flag for compression, and the message's length. */
const PREFIX_BYTES = 5;

export function isGrpc(context: Context): boolean {
  const isHttp2 = (context.env as Http2Bindings).incoming.httpVersionMajor === 2;
  return isHttp2 && /^application\/grpc(\+proto)?$/.test(context.req.header("Content-Type") ?? "");
}

export function grpcExport(collector: Collector): Handler {
  return async (context) => {
    if (!isGrpc(context)) throw new HTTPException(415, { message: "This path takes gRPC, on the gRPC port." });
    const response = await collector.collect(async (hold) => {
      const frame = await receive(context, hold);
      if (frame.length < PREFIX_BYTES || frame.readUInt32BE(1) !== frame.length - PREFIX_BYTES) {
        throw new HTTPException(400, { message: "The call must hold exactly one message." });
      }
      const compression = frame[0] === 0 ? undefined : context.req.header("grpc-encoding");
      return decodeRequest(protobuf, await decompress(frame.subarray(PREFIX_BYTES), compression, hold));
    });
    const message = protobuf.encodeResponse(response);
    const prefix = Buffer.alloc(PREFIX_BYTES);
    prefix.writeUInt32BE(message.length, 1);
    return respond(context, Buffer.concat([prefix, message]), { "grpc-status": 0 });
  };
}

export function grpcError(context: Context, { status, message }: HTTPException): Response {
  const trailers = { "grpc-status": rpcCodeOf(status), "grpc-message": encodeURI(message).replaceAll("%20", " ") };
  return respond(context, Buffer.alloc(0), trailers);
}

function respond(context: Context, body: Buffer, trailers: Record<string, string | number>): Response {
  (context.env as Http2Bindings).outgoing.addTrailers(trailers);
  return context.body(new Uint8Array(body), 200, {
    "Content-Type": "application/grpc",
    "grpc-accept-encoding": "identity,gzip",
  });
}
