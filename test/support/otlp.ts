import { randomBytes } from "node:crypto";
import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resources, tracing } from "@opentelemetry/sdk-node";

function anyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === "object") return value;
  return typeof value === "number" ? { intValue: String(value) } : { stringValue: value };
}

export function jsonSpan(attributes, { at = Date.now(), ...fields } = {}) {
  return {
    traceId: randomBytes(16).toString("hex"),
    spanId: randomBytes(8).toString("hex"),
    name: "query",
    startTimeUnixNano: `${at}000000`,
    endTimeUnixNano: `${at + 5}000000`,
    attributes: Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) })),
    ...fields,
  };
}

export const jsonRequest = (spans) => JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });

export function post(url, body, headers = {}) {
  return fetch(`${url}/v1/traces`, {
    method: "POST",
    body,
    headers: { "content-type": "application/json", ...headers },
  });
}

export const sendSpans = (url, spans, headers?) => post(url, jsonRequest(spans), headers);

/** Finished spans of the official SDK, one for each set of attributes. */
export function sdkSpans(...attributeSets) {
  const exporter = new tracing.InMemorySpanExporter();
  const resource = resources.resourceFromAttributes({ "service.name": "shop" });
  const provider = new tracing.BasicTracerProvider({
    resource,
    spanProcessors: [new tracing.SimpleSpanProcessor(exporter)],
  });
  for (const attributes of attributeSets)
    provider.getTracer("test").startSpan("span", { attributes }).addEvent("e").end();
  return exporter.getFinishedSpans();
}

export const PROTOBUF = { "content-type": "application/x-protobuf" };

export const protobufRequest = (spans) => Buffer.from(ProtobufTraceSerializer.serializeRequest(spans));

/** Through the official gRPC exporter. Gives its error, if there is one. */
export async function exportByGrpc(url, spans, options = {}) {
  const exporter = new GrpcExporter({ url, ...options });
  const { error } = await new Promise((done) => exporter.export(spans, done));
  await exporter.shutdown();
  return error;
}
