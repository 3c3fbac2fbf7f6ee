import type { Parameter } from "../../core/replay.js";
import { toJson } from "../../engines/duckdb/parameter-json.js";

/** One call that bound a parameter. */
export interface Binding {
  name: string;
  method?: string;
  value: unknown;
  type?: unknown;
}

/** From the `values` and `types` of `connection.run`: two arrays, or two records by name. */
export function bindingsOf(values: object = [], types: object = []): Binding[] {
  return Object.entries(values ?? []).map(([key, value]) => ({
    name: Array.isArray(values) ? String(Number(key) + 1) : key,
    value,
    type: Reflect.get(types ?? [], key),
  }));
}

export function toParameter({ name, method, value = null, type }: Binding): Parameter {
  return { name, method, value: toJson(value), type: toJson(type) };
}

/** A query runs a little after it is called, and by then the application may have reused its arrays. */
export function copyOf<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return Uint8Array.prototype.slice.call(value) as Value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  const fields = Object.entries(value).map(([key, field]) => [key, copyOf(field)]);
  return Object.setPrototypeOf(Object.fromEntries(fields), Object.getPrototypeOf(value));
}
