import { OLDER_NAMES } from "../../core/attributes.js";
import { isRecord } from "../../core/json.js";
import { storable } from "../../core/text.js";

export const MAX_LABEL_LENGTH = 512;
const MAX_LIST_LENGTH = 10_000;

/** Protobuf strings are decoded here, so that broken UTF-8 in an attribute that is not read costs nothing. */
const textOf = (value: unknown): unknown => (Buffer.isBuffer(value) ? value.toString() : value);

/** Reads a list of OTLP `KeyValue`s. A value of the wrong type throws, with a message for the sender. */
export class Attributes {
  private readonly values = new Map<unknown, unknown>();

  constructor(keyValues: unknown) {
    const list = keyValues ?? [];
    if (!Array.isArray(list) || !list.every(isRecord))
      throw new Error("attributes must be an array of key-value pairs");
    for (const { key, value } of list) this.values.set(textOf(key), value);
  }

  text(name: string): string | undefined {
    return this.read(name, asText);
  }

  /** Short text that is stored as it is. */
  label(name: string): string | undefined {
    return this.read(name, asLabel);
  }

  count(name: string): number | undefined {
    return this.read(name, asCount);
  }

  texts(name: string): string[] | undefined {
    return this.read(name, (value) => asList(value).map(asText).map(storable));
  }

  counts(name: string): number[] | undefined {
    return this.read(name, (value) => asList(value).map(asCount));
  }

  private read<T>(name: string, convert: (value: unknown) => T): T | undefined {
    const stored = this.values.get(name) ?? this.values.get(OLDER_NAMES[name] ?? name) ?? {};
    try {
      const value = unwrap(stored);
      return value === undefined || value === "" ? undefined : convert(value);
    } catch (error) {
      throw new Error(`${name} must be ${(error as Error).message}`);
    }
  }
}

/** An `AnyValue` has one member set, or none. */
function unwrap(anyValue: unknown): unknown {
  if (!isRecord(anyValue)) throw new Error('a typed value, such as {"stringValue": …}');
  const [kind, value] =
    Object.entries(anyValue).find(([key, member]) => key.endsWith("Value") && member !== null) ?? [];
  if (kind === "intValue" || kind === "doubleValue") return Number(String(value) || Number.NaN);
  return kind === "arrayValue" && isRecord(value) ? (value.values ?? []) : textOf(value);
}

function asText(value: unknown): string {
  if (typeof value === "string" || Number.isFinite(value)) return String(value);
  throw new Error("a string");
}

function asLabel(value: unknown): string {
  const text = asText(value);
  if (text.length > MAX_LABEL_LENGTH) throw new Error(`at most ${MAX_LABEL_LENGTH} characters`);
  return storable(text);
}

function asCount(value: unknown): number {
  if (typeof value === "number" && Number.isSafeInteger(value) && value >= 0) return value;
  throw new Error("a whole number from 0 to 2^53 - 1");
}

function asList(value: unknown): unknown[] {
  if (!Array.isArray(value)) return [value];
  if (value.length > MAX_LIST_LENGTH) throw new Error(`a list of at most ${MAX_LIST_LENGTH} items`);
  return value.map(unwrap);
}
