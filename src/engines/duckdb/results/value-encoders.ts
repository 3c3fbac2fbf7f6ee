import type * as duckdb from "@duckdb/node-api";
// The enum alone: the client must not load a second copy of the native driver into an application.
import { DuckDBTypeId as Type } from "@duckdb/node-api/lib/DuckDBTypeId.js";
import { type RowEncoder, Tag } from "../../../core/checksum/row-encoder.js";

export type ValueEncoder<Value = duckdb.DuckDBValue> = (value: Value, encoder: RowEncoder) => void;

type Micros = { micros: bigint };
type Nanos = { nanos: bigint };

const float: ValueEncoder<number> = (value, encoder) => encoder.float(value);
const bytes: ValueEncoder<{ bytes: Uint8Array }> = (value, encoder) => encoder.bytes(value.bytes);

const SCALARS: Partial<Record<Type, ValueEncoder<never>>> = {
  [Type.FLOAT]: float,
  [Type.DOUBLE]: float,
  [Type.BLOB]: bytes,
  [Type.GEOMETRY]: bytes,
  [Type.DECIMAL]: ({ value, scale }: duckdb.DuckDBDecimalValue, encoder) => encoder.scaled(Tag.decimal, scale, value),
  [Type.DATE]: ({ days }: { days: number }, encoder) => encoder.scaled(Tag.date, 0, days),
  [Type.TIME]: ({ micros }: Micros, encoder) => encoder.scaled(Tag.time, 6, micros),
  [Type.TIME_NS]: ({ nanos }: Nanos, encoder) => encoder.scaled(Tag.time, 9, nanos),
  [Type.TIMESTAMP_S]: ({ seconds }: { seconds: bigint }, encoder) => encoder.scaled(Tag.timestamp, 0, seconds),
  [Type.TIMESTAMP_MS]: ({ millis }: { millis: bigint }, encoder) => encoder.scaled(Tag.timestamp, 3, millis),
  [Type.TIMESTAMP]: ({ micros }: Micros, encoder) => encoder.scaled(Tag.timestamp, 6, micros),
  [Type.TIMESTAMP_NS]: ({ nanos }: Nanos, encoder) => encoder.scaled(Tag.timestamp, 9, nanos),
  [Type.TIMESTAMP_TZ]: ({ micros }: Micros, encoder) => encoder.scaled(Tag.instant, 6, micros),
  [Type.TIMESTAMP_TZ_NS]: ({ nanos }: Nanos, encoder) => encoder.scaled(Tag.instant, 9, nanos),
  [Type.INTERVAL]: (value: duckdb.DuckDBIntervalValue, encoder) =>
    encoder.interval(value.months, value.days, value.micros),
  [Type.VARIANT]: ({ value, type }: duckdb.DuckDBVariantValue, encoder) =>
    (type ? encoderFor(type) : plain)(value, encoder),
};

/** Booleans, integers and strings as they are, and what is left (UUID, BIT, TIMETZ) as its text. */
const plain: ValueEncoder = (value, encoder) => {
  if (typeof value === "string") encoder.text(value);
  else if (typeof value === "number" || typeof value === "bigint") encoder.integer(value);
  else if (typeof value === "boolean") encoder.boolean(value);
  else if (value === null) encoder.null();
  else encoder.text(String(value));
};

export function encoderFor(type: duckdb.DuckDBType): ValueEncoder {
  const encode = SCALARS[type.typeId] ?? nestedEncoderFor(type);
  if (!encode) return plain;
  return (value, encoder) => (value === null ? encoder.null() : encode(value as never, encoder));
}

function nestedEncoderFor(type: duckdb.DuckDBType): ValueEncoder<never> | undefined {
  switch (type.typeId) {
    case Type.LIST:
    case Type.ARRAY:
      return listEncoder(encoderFor(type.valueType));
    case Type.STRUCT:
      return structEncoder(type.entryNames, type.entryTypes.map(encoderFor));
    case Type.MAP:
      return mapEncoder(encoderFor(type.keyType), encoderFor(type.valueType));
    case Type.UNION:
      return unionEncoder(type);
    default:
      return undefined;
  }
}

function listEncoder(encodeItem: ValueEncoder): ValueEncoder<duckdb.DuckDBListValue> {
  return ({ items }, encoder) => {
    encoder.open(Tag.list, items.length);
    for (const item of items) encodeItem(item, encoder);
  };
}

function structEncoder(
  names: readonly string[],
  fields: ValueEncoder[],
): ValueEncoder<duckdb.DuckDBStructValue | duckdb.DuckDBTupleValue> {
  return (value, encoder) => {
    encoder.open(Tag.struct, fields.length);
    for (const [index, encodeField] of fields.entries()) {
      encodeField(("items" in value ? value.items[index] : value.entries[names[index] ?? ""]) ?? null, encoder);
    }
  };
}

function mapEncoder(encodeKey: ValueEncoder, encodeValue: ValueEncoder): ValueEncoder<duckdb.DuckDBMapValue> {
  return ({ entries }, encoder) => {
    encoder.open(Tag.list, entries.length);
    for (const { key, value } of entries) {
      encoder.open(Tag.struct, 2);
      encodeKey(key, encoder);
      encodeValue(value, encoder);
    }
  };
}

function unionEncoder(type: duckdb.DuckDBUnionType): ValueEncoder<duckdb.DuckDBUnionValue> {
  const members = type.memberTypes.map(encoderFor);
  return ({ tag, value }, encoder) => {
    encoder.open(Tag.struct, 2);
    encoder.text(tag);
    members[type.memberIndexForTag(tag)]?.(value, encoder);
  };
}
