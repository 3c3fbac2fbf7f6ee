import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import fc from "fast-check";
import { bytesOf, double, int32, int64 } from "./forgery.js";
import { writeColumns } from "./parquet.js";

const byValue = (a, b) => (a < b ? -1 : Number(a > b));
const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const bigEndian = (width) => (value) =>
  Buffer.from(
    BigInt.asUintN(width * 8, value)
      .toString(16)
      .padStart(width * 2, "0"),
    "hex",
  );
const bigInts = (min, max) => fc.oneof(fc.bigInt({ min, max }), fc.bigInt({ min: max - 9n, max }));
const signed64 = bigInts(-(2n ** 63n), 2n ** 63n - 1n);
const decimal = (precision) => ({ converted_type: "DECIMAL", precision, scale: 2 });
const decimals = (precision) => bigInts(1n - 10n ** BigInt(precision), 10n ** BigInt(precision) - 1n);
const nanoseconds = { logical_type: { type: "TIMESTAMP", unit: "NANOS", isAdjustedToUTC: true } };
const text = fc.string({ unit: fc.constantFrom("a", "b", "é", "Ａ", "😀"), maxLength: 12 });

/** Each type with its own order and plain encoding, written apart from the audit's. */
const TYPES = [
  ["BOOLEAN", {}, fc.boolean(), (value) => Uint8Array.of(Number(value))],
  ["INT32", {}, fc.integer(), int32],
  ["INT32", { converted_type: "UINT_32" }, fc.integer({ min: 0, max: 2 ** 32 - 1 }), int32],
  ["INT64", {}, signed64, int64],
  ["INT64", { converted_type: "UINT_64" }, bigInts(0n, 2n ** 64n - 1n), int64],
  ["INT64", nanoseconds, signed64, int64],
  ["INT64", decimal(18), decimals(18), int64],
  ["FLOAT", {}, fc.float({ noNaN: true }), (value) => bytesOf(Float32Array.of(value))],
  ["DOUBLE", {}, fc.double({ noNaN: true }), double],
  ["BYTE_ARRAY", { converted_type: "UTF8" }, text, Buffer.from, byBytes],
  ["BYTE_ARRAY", {}, fc.uint8Array({ maxLength: 20 }), Buffer.from, byBytes],
  ["BYTE_ARRAY", decimal(30), decimals(30), bigEndian(13)],
  ["FIXED_LEN_BYTE_ARRAY", { type_length: 5 }, fc.uint8Array({ minLength: 5, maxLength: 5 }), Buffer.from, byBytes],
  ["FIXED_LEN_BYTE_ARRAY", { type_length: 16, ...decimal(38) }, decimals(38), bigEndian(16)],
].map(([type, annotation, values, encode, compare = byValue]) => ({
  element: { type, ...annotation },
  values,
  encode,
  compare,
}));

const ENCODINGS = {
  BOOLEAN: ["RLE"],
  INT32: ["RLE_DICTIONARY", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
  INT64: ["RLE_DICTIONARY", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
  FLOAT: ["RLE_DICTIONARY", "BYTE_STREAM_SPLIT"],
  DOUBLE: ["RLE_DICTIONARY", "BYTE_STREAM_SPLIT"],
  BYTE_ARRAY: ["RLE_DICTIONARY", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
  FIXED_LEN_BYTE_ARRAY: ["RLE_DICTIONARY", "BYTE_STREAM_SPLIT"],
};

const optional = (values) => fc.option(values, { freq: 6 });

/** Wraps a leaf in structs and lists, outermost first. */
function nest([wrapper, ...inner], name, element, values) {
  const own = { name, repetition_type: "OPTIONAL" };
  if (!wrapper)
    return {
      schema: [{ ...own, ...element }],
      cells: optional(values),
      leaves: (cell) => (cell === null ? [] : [cell]),
    };
  const child = nest(inner, wrapper === "list" ? "element" : "field", element, values);
  if (wrapper === "struct") {
    return {
      schema: [{ ...own, num_children: 1 }, ...child.schema],
      cells: optional(child.cells.map((field) => ({ field }))),
      leaves: (cell) => (cell === null ? [] : child.leaves(cell.field)),
    };
  }
  const list = { name: "list", repetition_type: "REPEATED", num_children: 1 };
  return {
    schema: [{ ...own, converted_type: "LIST", num_children: 1 }, list, ...child.schema],
    cells: optional(fc.array(child.cells, { maxLength: 3 })),
    leaves: (cell) => (cell ?? []).flatMap(child.leaves),
  };
}

function randomColumn(name, rows) {
  const wrappers = fc.array(fc.constantFrom("list", "struct"), { maxLength: 2 });
  return fc.tuple(fc.constantFrom(...TYPES), wrappers).chain(([type, nesting]) => {
    const { schema, cells, leaves } = nest(nesting, name, type.element, type.values);
    return fc
      .record({
        data: fc.array(cells, { minLength: rows, maxLength: rows }),
        encoding: fc.constantFrom("PLAIN", ...ENCODINGS[type.element.type]),
        columnIndex: fc.boolean(),
        bloomFilter: fc.boolean(),
      })
      .map((source) => ({
        source: { name, ...source },
        path: schema.map((part) => part.name).join("."),
        type,
        schema,
        leaves,
      }));
  });
}

export const randomTable = fc
  .tuple(fc.integer({ min: 8, max: 150 }), fc.integer({ min: 1, max: 3 }))
  .chain(([rows, width]) =>
    fc.record({
      columns: fc.tuple(...Array.from({ length: width }, (_, index) => randomColumn(`c${index}`, rows))),
      rowGroupSize: fc.constantFrom(Math.ceil(rows / 3), rows),
      pageSize: fc.constantFrom(40, 300, 1e6),
      codec: fc.constantFrom("UNCOMPRESSED", "SNAPPY", "GZIP", "BROTLI"),
    }),
  );

export function writeRandomTable(path, { columns, ...options }) {
  const schema = [{ name: "root", num_children: columns.length }, ...columns.flatMap((column) => column.schema)];
  const compressors = {
    GZIP: gzipSync,
    BROTLI: (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
  };
  return writeColumns(
    path,
    columns.map((column) => column.source),
    { schema, compressors, ...options },
  );
}
