import { isUtf8 } from "node:buffer";
import { isRecord } from "../../core/json.js";
import { storable } from "../../core/text.js";
import { requireModestJson } from "../json-size.js";
import { Attributes, requireFewAttributes, slotOf } from "./attributes.js";
import { addSpan, type EncodedSpan, type Encoding, once, type SentSpan } from "./encoding.js";

const encode = (value: object): Uint8Array => Buffer.from(JSON.stringify(value));

export const json: Encoding = {
  contentType: "application/json",
  decode(body) {
    const spans = spansIn(parse(body));
    return isUtf8(body) ? spans : spans.map((decode) => () => requireIntact(decode()));
  },
  encodeResponse: encode,
  encodeError: (code, message) => encode({ code, message }),
};

function parse(body: Buffer): unknown {
  requireModestJson(body);
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch (error) {
    // V8's message quotes the text, which can hold literals.
    throw new Error(`it is not JSON in UTF-8${/ at position \d+/.exec(String(error))?.[0] ?? ""}`);
  }
}

/** A file that was saved as Latin-1 would otherwise be stored with other names and literals than it shows. */
function requireIntact(span: SentSpan): SentSpan {
  const texts = [...span.attributes.values, ...span.resource.values].flat();
  if (texts.some((text) => typeof text === "string" && text.includes("\ufffd"))) {
    throw new Error("its text is not UTF-8. Save or send the request as UTF-8");
  }
  return span;
}

/** Walks an `ExportTraceServiceRequest` down to its spans. */
export function spansIn(request: unknown): EncodedSpan[] {
  const spans: EncodedSpan[] = [];
  for (const resourceSpans of listAt(request, "resourceSpans")) {
    const sent = isRecord(resourceSpans) ? resourceSpans.resource : undefined;
    const resource = once(() => attributesOf(isRecord(sent) ? sent.attributes : undefined));
    for (const scopeSpans of listAt(resourceSpans, "scopeSpans")) {
      for (const span of listAt(scopeSpans, "spans")) addSpan(spans, () => sentSpan(span, resource()));
    }
  }
  return spans;
}

function listAt(parent: unknown, key: string): unknown[] {
  const list = isRecord(parent) ? (parent[key] ?? []) : undefined;
  if (!Array.isArray(list)) throw new Error(`${key} must be an array inside an object`);
  return list;
}

function sentSpan(span: unknown, resource: Attributes): SentSpan {
  if (!isRecord(span)) throw new Error("a span must be an object");
  return {
    traceId: hexOf(span.traceId, "traceId"),
    spanId: hexOf(span.spanId, "spanId"),
    parentSpanId: hexOf(span.parentSpanId, "parentSpanId"),
    startNanoseconds: numberOf(span.startTimeUnixNano ?? 0),
    endNanoseconds: numberOf(span.endTimeUnixNano ?? 0),
    statusCode: isRecord(span.status) ? span.status.code : undefined,
    attributes: attributesOf(span.attributes),
    resource,
  };
}

function hexOf(id: unknown, name: string): string {
  const hex = id ?? "";
  if (typeof hex !== "string" || /[^\da-f]/i.test(hex)) throw new Error(`${name} must be hex, and not base64`);
  return hex.toLowerCase();
}

/** A 64-bit number may come as text. */
function numberOf(value: unknown): number {
  return typeof value === "number" || (typeof value === "string" && value.trim()) ? Number(value) : Number.NaN;
}

function attributesOf(keyValues: unknown): Attributes {
  const list = keyValues ?? [];
  if (!Array.isArray(list) || !list.every(isRecord)) throw new Error("attributes must be an array of key-value pairs");
  requireFewAttributes(list.length);
  const attributes = new Attributes();
  for (const { key, value } of list) {
    const slot = typeof key === "string" ? slotOf(key.trim()) : -1;
    if (slot >= 0) attributes.values[slot] = unwrap(value ?? {}, String(key));
  }
  return attributes;
}

/** An `AnyValue` has one member set, or none. */
function unwrap(anyValue: unknown, name: string): unknown {
  if (!isRecord(anyValue)) throw new Error(`${name} must be a typed value, such as {"stringValue": …}`);
  for (const kind in anyValue) {
    const value = anyValue[kind];
    if (!kind.endsWith("Value") || value === null) continue;
    if (kind === "intValue" || kind === "doubleValue") return numberOf(value);
    if (kind === "arrayValue") return listAt(value, "values").map((item) => unwrap(item, name));
    return typeof value === "string" ? storable(value) : value;
  }
  return undefined;
}
