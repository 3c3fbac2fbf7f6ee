import { isRecord } from "../../core/json.js";
import { Cursor, viewOf } from "../parquet/format/cursor.js";

// Avro's binary encoding. avsc believes the length that an array states, so one damaged byte can exhaust memory.

/** A null and an empty record take no bytes, so the input's length alone bounds nothing. */
const MOST_VALUES_PER_BYTE = 16;

export class AvroCursor extends Cursor {
  private valuesLeft = MOST_VALUES_PER_BYTE * this.bytes.length;

  countValue(): void {
    if (--this.valuesLeft < 0) throw new Error("There are more values than the bytes can hold.");
  }

  long(): bigint {
    const start = this.offset;
    const rounded = this.zigzag();
    if (Math.abs(rounded) < 2 ** 51) return BigInt(rounded);
    const stored = this.bytes
      .subarray(start, this.offset)
      .reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 127), 0n);
    return (stored >> 1n) ^ -(stored & 1n);
  }

  buffer(length = this.zigzag()): Buffer {
    return Buffer.from(this.bytes.buffer, this.bytes.byteOffset + this.skip(length), length);
  }
}

export type ReadValue = (cursor: AvroCursor) => unknown;

const PRIMITIVES: Record<string, ReadValue> = {
  null: () => null,
  boolean: (cursor) => cursor.byte() !== 0,
  int: (cursor) => cursor.zigzag(),
  long: (cursor) => cursor.long(),
  float: (cursor) => viewOf(cursor.take(4)).getFloat32(0, true),
  double: (cursor) => viewOf(cursor.take(8)).getFloat64(0, true),
  // A view would keep its whole block alive, and take it along to a worker.
  bytes: (cursor) => new Uint8Array(cursor.buffer()),
  string: (cursor) => cursor.buffer().toString(),
};

/** A field is named `f` and its id, since Iceberg has renamed fields and escapes others. A map is a list of pairs. */
export function readerOf(schema: unknown, named = new Map(Object.entries(PRIMITIVES))): ReadValue {
  const nested = (part: unknown): ReadValue => readerOf(part, named);
  const keyOf = (name: unknown): string => String(name).split(".").at(-1) ?? "";
  const define = (name: unknown, read: ReadValue): ReadValue => {
    named.set(keyOf(name), read);
    return read;
  };
  if (Array.isArray(schema)) return unionOf(schema.map(nested));
  if (!isRecord(schema)) return named.get(keyOf(schema)) ?? fail("A type is unknown.");
  switch (schema.type) {
    case "record": {
      const fields = schema.fields as Record<string, unknown>[];
      return define(
        schema.name,
        recordOf(fields.map((field) => [`f${field["field-id"] ?? field.name}`, nested(field.type)])),
      );
    }
    case "fixed":
      if (!Number.isInteger(schema.size)) fail("A fixed type has no size.");
      return define(schema.name, (cursor) => new Uint8Array(cursor.buffer(schema.size as number)));
    case "enum":
      return define(schema.name, nested("int"));
    case "array":
      return arrayOf(nested(schema.items));
    case "map": {
      const [key, value] = [nested("string"), nested(schema.values)];
      return arrayOf((cursor) => [key(cursor), value(cursor)]);
    }
    default:
      return nested(schema.type);
  }
}

function unionOf(branches: ReadValue[]): ReadValue {
  return (cursor) => (branches[cursor.zigzag()] ?? fail("A union has no such branch."))(cursor);
}

function recordOf(fields: [name: string, read: ReadValue][]): ReadValue {
  return (cursor) => {
    const record: Record<string, unknown> = {};
    for (const [name, read] of fields) {
      cursor.countValue();
      record[name] = read(cursor);
    }
    return record;
  };
}

function arrayOf(read: ReadValue): ReadValue {
  return (cursor) => {
    const items: unknown[] = [];
    for (let count = cursor.zigzag(); count !== 0; count = cursor.zigzag()) {
      // A negative count is followed by the size of its items.
      if (count < 0) cursor.zigzag();
      readItems(cursor, Math.abs(count), read, items);
    }
    return items;
  };
}

export function readItems(cursor: AvroCursor, count: number, read: ReadValue, items: unknown[]): void {
  for (let left = count; left > 0; left--) {
    cursor.countValue();
    items.push(read(cursor));
  }
}

function fail(message: string): never {
  throw new Error(message);
}
