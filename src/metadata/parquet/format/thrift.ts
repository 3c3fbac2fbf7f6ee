import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import { type Cursor, EndOfBytes } from "./cursor.js";

// Thrift's compact protocol. hyparquet's reader allocates whatever list size a file states, so damage can exhaust memory.

type Value = boolean | number | Uint8Array | Struct | Value[];

const Wire = { true: 1, false: 2, i8: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, set: 10, struct: 12 };
const DEEPEST_NESTING = 32;
const HIGHEST_FIELD_ID = 31;
/** An item can take one byte in the file and a hundred in memory. This allows a million column chunks. */
const MOST_LIST_ITEMS = 2 ** 23;

let listItems = 0;

/** Fields by their id in parquet.thrift. A field of the wrong type is absent, as it is to Thrift's own readers. */
export class Struct {
  constructor(private readonly fields: Value[]) {}

  /** For a union: the id of the member that is set. */
  get member(): number {
    return this.fields.length - 1;
  }

  int(id: number): number | undefined {
    const value = this.fields[id];
    return isInt(value) ? value : undefined;
  }

  bool(id: number): boolean | undefined {
    const value = this.fields[id];
    return isBool(value) ? value : undefined;
  }

  bytes(id: number): Uint8Array | undefined {
    const value = this.fields[id];
    return isBytes(value) ? value : undefined;
  }

  /** NUL is replaced like invalid UTF-8, since reports end up in Postgres. */
  text(id: number): string | undefined {
    const bytes = this.bytes(id);
    return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString().replaceAll("\0", "\ufffd");
  }

  struct(id: number): Struct | undefined {
    const value = this.fields[id];
    return isStruct(value) ? value : undefined;
  }

  list<Item extends Value>(id: number, isItem: (value: unknown) => value is Item): Item[] | undefined {
    const value = this.fields[id];
    return Array.isArray(value) && value.every(isItem) ? value : undefined;
  }
}

export const isInt = (value: unknown): value is number => typeof value === "number";
export const isBool = (value: unknown): value is boolean => typeof value === "boolean";
export const isBytes = (value: unknown): value is Uint8Array => value instanceof Uint8Array;
export const isStruct = (value: unknown): value is Struct => value instanceof Struct;

export function required<Field>(value: Field | undefined, name: string): Field {
  if (value === undefined) throw corrupt(`${name} is missing`);
  return value;
}

/** Binary fields are views of the cursor's bytes. */
export function readStruct(cursor: Cursor): Struct {
  listItems = 0;
  return readFields(cursor, 0);
}

function readFields(cursor: Cursor, depth: number): Struct {
  const fields: Value[] = [];
  for (let id = 0, header = cursor.byte(); header !== 0; header = cursor.byte()) {
    const type = header & 15;
    id = header > 15 ? id + (header >> 4) : cursor.zigzag();
    const value = type === Wire.true || type === Wire.false ? type === Wire.true : readValue(cursor, type, depth);
    if (id >= 0 && id <= HIGHEST_FIELD_ID) fields[id] = value;
  }
  return new Struct(fields);
}

function readValue(cursor: Cursor, type: number, depth: number): Value {
  if (depth > DEEPEST_NESTING) throw corrupt("Thrift structures are nested too deeply");
  switch (type) {
    case Wire.i16:
    case Wire.i32:
    case Wire.i64:
      return cursor.zigzag();
    case Wire.binary:
      return cursor.take(cursor.varint());
    case Wire.struct:
      return readFields(cursor, depth + 1);
    case Wire.list:
    case Wire.set:
      return readList(cursor, depth + 1);
    case Wire.true:
    case Wire.false:
      return cursor.byte() === Wire.true;
    case Wire.i8:
      return cursor.byte();
    case Wire.double:
      // Left undecoded: the audit reads no field of this type.
      return cursor.take(8);
    default:
      throw corrupt(`Thrift type ${type} does not occur in Parquet`);
  }
}

function readList(cursor: Cursor, depth: number): Value[] {
  const header = cursor.byte();
  const size = header >> 4 === 15 ? cursor.varint() : header >> 4;
  if (size > cursor.remaining) throw new EndOfBytes();
  listItems += size;
  if (listItems > MOST_LIST_ITEMS) throw new Unreadable("too_large", "the metadata lists more than 8 million items");
  const items: Value[] = [];
  while (items.length < size) items.push(readValue(cursor, header & 15, depth));
  return items;
}
