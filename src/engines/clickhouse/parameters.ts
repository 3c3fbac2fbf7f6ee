import { isRecord, type Json } from "../../core/json.js";

/** A value of `query_params` as JSON. What JSON lacks becomes `{ type, value }`. */
export function parameterToJson(value: unknown): Json {
  if (typeof value === "bigint") return { type: "bigint", value: String(value) };
  if (typeof value === "number" && !Number.isFinite(value)) return { type: "number", value: String(value) };
  if (value instanceof Date) return { type: "date", value: value.getTime() };
  if (Array.isArray(value)) return value.map(parameterToJson);
  if (!isRecord(value)) return (value ?? null) as Json;
  if (value.constructor?.name === "TupleParam") return { type: "tuple", value: parameterToJson(value.values) };
  return { type: "map", value: parameterToJson(value instanceof Map ? [...value] : Object.entries(value)) };
}

export function parameterFromJson(json: unknown, tuple: (values: unknown[]) => unknown): unknown {
  if (Array.isArray(json)) return json.map((item) => parameterFromJson(item, tuple));
  if (!isRecord(json)) return json;
  const value = parameterFromJson(json.value, tuple);
  if (json.type === "bigint") return BigInt(String(value));
  if (json.type === "number") return Number(value);
  if (json.type === "date") return new Date(Number(value));
  return json.type === "tuple" ? tuple(value as unknown[]) : new Map(value as [unknown, unknown][]);
}
