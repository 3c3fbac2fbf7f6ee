import { isRecord } from "../../core/json.js";
import type { EncodedSpan, Encoding } from "./encoding.js";

const encode = (value: object): Uint8Array => Buffer.from(JSON.stringify(value));

export const json: Encoding = {
  contentType: "application/json",
  decode: (body) => spansIn(parse(body), (span) => span),
  encodeResponse: encode,
  encodeError: (code, message) => encode({ code, message }),
};

function parse(body: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch (error) {
    // V8's message quotes the text, which can hold literals.
    throw new Error(`it is not JSON in UTF-8${/ at position \d+/.exec(String(error))?.[0] ?? ""}`);
  }
}

/** Walks an `ExportTraceServiceRequest` down to its spans. */
export function spansIn(request: unknown, decode: (span: unknown) => unknown): EncodedSpan[] {
  return listAt(request, "resourceSpans").flatMap((resourceSpans) => {
    const resource = isRecord(resourceSpans) ? resourceSpans.resource : undefined;
    const resourceAttributes = isRecord(resource) ? resource.attributes : undefined;
    return listAt(resourceSpans, "scopeSpans")
      .flatMap((scopeSpans) => listAt(scopeSpans, "spans"))
      .map((span) => ({ resourceAttributes, decode: () => decode(span) }));
  });
}

function listAt(parent: unknown, key: string): unknown[] {
  const list = isRecord(parent) ? (parent[key] ?? []) : undefined;
  if (!Array.isArray(list)) throw new Error(`${key} must be an array inside an object`);
  return list;
}
