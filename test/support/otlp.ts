import { randomBytes } from "node:crypto";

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
