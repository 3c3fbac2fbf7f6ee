import type { ValueType } from "../../auditor/scalar.js";
import { corrupt } from "../../auditor/unreadable.js";
import { required, type Struct } from "./thrift.js";

const PHYSICAL = [
  "BOOLEAN",
  "INT32",
  "INT64",
  "INT96",
  "FLOAT",
  "DOUBLE",
  "BYTE_ARRAY",
  "FIXED_LEN_BYTE_ARRAY",
] as const;
type Physical = (typeof PHYSICAL)[number];

/** How the bytes of one value are read and ordered. */
export type Layout =
  | "int32"
  | "uint32"
  | "int64"
  | "uint64"
  | "int96"
  | "float16"
  | "float32"
  | "float64"
  | "boolean"
  | "bytes"
  | "big-endian";

export interface ColumnType {
  physical: Physical;
  /** Bytes per value, or 0 where that varies. A boolean is decoded to one byte. */
  width: number;
  layout: Layout;
  meaning: ValueType;
  /** Of a decimal that is stored as bytes. */
  precision?: number;
  /**
   * What bounds are worth. `legacy`: readers are told to ignore them, and some do not. `none`: the type has no order.
   * `unknown`: the type or its order is newer than this code.
   */
  order: "defined" | "legacy" | "none" | "unknown";
}

type Annotation = Partial<Pick<ColumnType, "layout" | "meaning" | "precision" | "order">>;

const ColumnOrder = { typeDefined: 1, ieee754Total: 2, int96Timestamp: 3 };
const LARGEST_SCALE = 1000;

const UNANNOTATED: Record<Physical, Pick<ColumnType, "width" | "layout" | "meaning">> = {
  BOOLEAN: { width: 1, layout: "boolean", meaning: { name: "boolean" } },
  INT32: { width: 4, layout: "int32", meaning: { name: "integer" } },
  INT64: { width: 8, layout: "int64", meaning: { name: "integer" } },
  INT96: { width: 12, layout: "int96", meaning: { name: "timestamp", fractionDigits: 9, utc: true } },
  FLOAT: { width: 4, layout: "float32", meaning: { name: "float", bits: 32, totalOrder: false } },
  DOUBLE: { width: 8, layout: "float64", meaning: { name: "float", bits: 64, totalOrder: false } },
  BYTE_ARRAY: { width: 0, layout: "bytes", meaning: { name: "binary" } },
  FIXED_LEN_BYTE_ARRAY: { width: 0, layout: "bytes", meaning: { name: "binary" } },
};

/** From a leaf SchemaElement and its ColumnOrder. A file without column orders is read in the type's own order. */
export function columnType(element: Struct, columnOrder: Struct | undefined): ColumnType {
  const physical = PHYSICAL[required(element.int(1), "a column's type")];
  if (!physical) return { physical: "BYTE_ARRAY", ...UNANNOTATED.BYTE_ARRAY, order: "unknown" };
  const stored: ColumnType = { physical, ...UNANNOTATED[physical], order: physical === "INT96" ? "legacy" : "defined" };
  if (physical === "FIXED_LEN_BYTE_ARRAY") {
    stored.width = element.int(2) ?? 0;
    if (stored.width <= 0) throw corrupt("a fixed-length column has no length");
  }
  const logical = element.struct(10);
  const annotation = logical ? logicalType(logical, stored) : convertedType(element, stored);
  const type: ColumnType = { ...stored, ...(annotation ?? { order: "unknown" }) };

  const order = columnOrder?.member ?? ColumnOrder.typeDefined;
  if (order === ColumnOrder.typeDefined) return type;
  if (order === ColumnOrder.int96Timestamp && physical === "INT96") return { ...type, order: "defined" };
  if (order === ColumnOrder.ieee754Total && type.meaning.name === "float") {
    return { ...type, meaning: { ...type.meaning, totalOrder: true } };
  }
  return { ...type, order: "unknown" };
}

/** Undefined for a member of the LogicalType union that is unknown, or does not fit the physical type. */
function logicalType(logical: Struct, stored: ColumnType): Annotation | undefined {
  const details = logical.struct(logical.member);
  const fractionDigits = 3 * (details?.struct(2)?.member ?? 0);
  switch (logical.member) {
    case 1: // STRING
    case 4: // ENUM
    case 12: // JSON
      return ofBytes(stored, { name: "text" });
    case 5: // DECIMAL
      return decimal(stored, details?.int(1), details?.int(2));
    case 6: // DATE
      return ofInteger(stored, { name: "date" });
    case 7: // TIME
    case 8: {
      // TIMESTAMP
      if (fractionDigits < 3 || fractionDigits > 9) return undefined;
      const name = logical.member === 7 ? "time" : "timestamp";
      return ofInteger(stored, { name, fractionDigits, utc: details?.bool(1) ?? true });
    }
    case 10: // INTEGER
      return integer(stored, details?.bool(2) ?? true);
    case 11: // UNKNOWN, a column of nulls
    case 13: // BSON
      return {};
    case 14: // UUID
      return ofBytes(stored, { name: "uuid" });
    case 15: // FLOAT16
      if (stored.width !== 2) return undefined;
      return { layout: "float16", meaning: { name: "float", bits: 16, totalOrder: false } };
    case 17: // GEOMETRY
    case 18: // GEOGRAPHY
      return { order: "none" };
    default:
      return undefined;
  }
}

function convertedType(element: Struct, stored: ColumnType): Annotation | undefined {
  const converted = element.int(6);
  switch (converted) {
    case undefined:
    case 20: // BSON
      return {};
    case 0: // UTF8
    case 4: // ENUM
    case 19: // JSON
      return ofBytes(stored, { name: "text" });
    case 5: // DECIMAL
      return decimal(stored, element.int(7), element.int(8));
    case 6: // DATE
      return ofInteger(stored, { name: "date" });
    case 7: // TIME_MILLIS
    case 8: // TIME_MICROS
      return ofInteger(stored, { name: "time", fractionDigits: converted === 7 ? 3 : 6, utc: true });
    case 9: // TIMESTAMP_MILLIS
    case 10: // TIMESTAMP_MICROS
      return ofInteger(stored, { name: "timestamp", fractionDigits: converted === 9 ? 3 : 6, utc: true });
    case 21: // INTERVAL
      return { order: "none" };
    default:
      // UINT_8 to UINT_64, then INT_8 to INT_64
      return converted >= 11 && converted <= 18 ? integer(stored, converted >= 15) : undefined;
  }
}

function ofBytes(stored: ColumnType, meaning: ValueType): Annotation | undefined {
  return stored.layout === "bytes" ? { meaning } : undefined;
}

function ofInteger(stored: ColumnType, meaning: ValueType): Annotation | undefined {
  return stored.meaning.name === "integer" ? { meaning } : undefined;
}

function integer(stored: ColumnType, signed: boolean): Annotation | undefined {
  if (stored.meaning.name !== "integer") return undefined;
  return signed ? {} : { layout: stored.width === 4 ? "uint32" : "uint64" };
}

function decimal(stored: ColumnType, scale = 0, precision?: number): Annotation | undefined {
  if (scale < 0 || scale > LARGEST_SCALE) return undefined;
  const meaning: ValueType = { name: "decimal", scale };
  return stored.layout === "bytes" ? { layout: "big-endian", meaning, precision } : ofInteger(stored, meaning);
}
