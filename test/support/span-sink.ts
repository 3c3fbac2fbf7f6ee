import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { shutdown } from "../../src/client/index.js";
import { protobuf } from "../../src/collector/otlp/protobuf.js";
import { readSpan } from "../../src/collector/read-span.js";
import { listenOnLoopback } from "./ports.js";

/** Receives what the client sends, with the collector's decoder and no store. */
export async function startSpanSink() {
  const spans = [];
  const headers = [];
  const server = createServer(async (request, response) => {
    headers.push(request.headers);
    for (const decode of protobuf.decode(await buffer(request))) spans.push(readSpan(decode()));
    response.end();
  });
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  const take = async () => {
    await shutdown();
    return spans.splice(0);
  };
  return { url, headers, take, close: () => server.close() };
}
