import { isRecord, type Json } from "../../core/json.js";

const DRIVER_CLASS = /^DuckDB\w+(Value|Type)$/;

/** A bound value or type of the driver as JSON, exactly. What JSON can hold stays plain. */
export function toJson(value: unknown): Json {
  if (typeof value === "bigint") return { class: "bigint", text: String(value) };
  if (typeof value === "number" && (!Number.isFinite(value) || Object.is(value, -0))) {
    return { class: "number", text: value === 0 ? "-0" : String(value) };
  }
  if (value instanceof Uint8Array) return { class: "bytes", text: Buffer.from(value).toString("base64") };
  if (Array.isArray(value)) return value.map(toJson);
  if (!isRecord(value)) return value as Json;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  const name = value.constructor?.name ?? "";
  return { class: DRIVER_CLASS.test(name) ? name : "object", fields: mapValues(fields, toJson) };
}

/** The reverse. It makes the driver's value and type classes only, and runs none of their constructors. */
export function fromJson(json: unknown, driver: Record<string, unknown>): unknown {
  if (Array.isArray(json)) return json.map((item) => fromJson(item, driver));
  if (!isRecord(json)) return json;
  const name = String(json.class);
  if (name === "bigint") return BigInt(String(json.text));
  if (name === "number") return Number(json.text);
  if (name === "bytes") return Buffer.from(String(json.text), "base64");
  const fields = mapValues(Object.entries(json.fields ?? {}), (field) => fromJson(field, driver));
  const driverClass = DRIVER_CLASS.test(name) ? driver[name] : undefined;
  return typeof driverClass === "function" ? Object.setPrototypeOf(fields, driverClass.prototype) : fields;
}

function mapValues<Value>(entries: [string, unknown][], convert: (value: unknown) => Value): Record<string, Value> {
  return Object.fromEntries(entries.map(([key, value]) => [key, convert(value)]));
}
