// One unary call, served by the same routes as HTTP. A gRPC library would read whole messages before the collector
// could refuse them, and would need tokens checked a second way.
import type { ServerHttp2Stream } from "node:http2";
import type { Http2Bindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context, Handler } from "hono";
import { HTTPException } from "hono/http-exception";
import { decompress, receive } from "../body.js";
import type { Collector } from "../collector.js";
import { decodeRequest, rpcCodeOf } from "./encoding.js";
import { protobuf } from "./protobuf.js";

export const EXPORT_METHOD = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

/** A flag for compression, and the message's length. */
const PREFIX_BYTES = 5;
const HEADERS = { "content-type": "application/grpc", "grpc-accept-encoding": "identity,gzip" };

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
    (context.env as Http2Bindings).outgoing.addTrailers({ "grpc-status": 0 });
    return context.body(new Uint8Array(Buffer.concat([prefix, message])), 200, HEADERS);
  };
}

export function grpcError(context: Context, error: HTTPException): Response {
  refuseCall((context.env as Http2Bindings).outgoing.stream, error);
  return context.newResponse(null, RESPONSE_ALREADY_SENT);
}

/** The status goes in the headers, which end the stream. Java's exporter looks nowhere else for one to retry. */
export function refuseCall(
  stream: ServerHttp2Stream,
  { status, message }: Pick<HTTPException, "status" | "message">,
): void {
  if (stream.closed || stream.destroyed) return;
  const failure = { "grpc-status": rpcCodeOf(status), "grpc-message": encodeURI(message).replaceAll("%20", " ") };
  stream.respond({ ...HEADERS, ...failure }, { endStream: true });
}
