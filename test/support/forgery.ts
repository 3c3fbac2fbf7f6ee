import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { ByteWriter } from "hyparquet-writer";
import { serializeTCompactProtocol } from "hyparquet-writer/src/thrift.js";
import { save } from "./save.js";

/** Field ids of parquet.thrift, as hyparquet's Thrift codec names them. */
export const Field = {
  schema: "field_2",
  fileRows: "field_3",
  rowGroups: "field_4",
  columnOrders: "field_7",
  chunks: "field_1",
  groupRows: "field_3",
  filePath: "field_1",
  metadata: "field_3",
  crypto: "field_8",
  codec: "field_4",
  values: "field_5",
  dataPageOffset: "field_9",
  dictionaryPageOffset: "field_11",
  statistics: "field_12",
  bloomFilterOffset: "field_14",
  deprecatedMax: "field_1",
  deprecatedMin: "field_2",
  nulls: "field_3",
  max: "field_5",
  min: "field_6",
  maxIsExact: "field_7",
  nans: "field_9",
  nullPages: "field_1",
  pageMins: "field_2",
  pageMaxes: "field_3",
  boundaryOrder: "field_4",
  pageNulls: "field_5",
  pageLocations: "field_1",
  firstRow: "field_3",
  type: "field_1",
  logicalType: "field_10",
};

const INDEXES = { offsetIndex: ["field_4", "field_5"], columnIndex: ["field_6", "field_7"] };

/** A Parquet file opened for falsifying, with a Thrift codec that is not the audit's own. */
export class Forgery {
  body: Buffer;
  footer;

  constructor(readonly path: string) {
    const bytes = readFileSync(path);
    const start = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
    this.body = bytes.subarray(0, start);
    this.footer = decode(bytes.subarray(start)).struct;
  }

  group(rowGroup = 0) {
    return this.footer[Field.rowGroups][rowGroup];
  }

  chunk(rowGroup = 0, column = 0) {
    return this.group(rowGroup)[Field.chunks][column];
  }

  metadata(rowGroup = 0, column = 0) {
    return this.chunk(rowGroup, column)[Field.metadata];
  }

  statistics(rowGroup = 0, column = 0) {
    const metadata = this.metadata(rowGroup, column);
    metadata[Field.statistics] ??= {};
    return metadata[Field.statistics];
  }

  hasIndex(name: keyof typeof INDEXES, rowGroup = 0, column = 0) {
    return this.chunk(rowGroup, column)[INDEXES[name][0]] !== undefined;
  }

  editIndex(name: keyof typeof INDEXES, edit, rowGroup = 0, column = 0) {
    const chunk = this.chunk(rowGroup, column);
    const [offset, length] = INDEXES[name];
    const index = decode(this.body.subarray(Number(chunk[offset]))).struct;
    const result = edit(index);
    const bytes = encode(index);
    Object.assign(chunk, { [offset]: BigInt(this.body.length), [length]: bytes.length });
    this.body = Buffer.concat([this.body, bytes]);
    return result;
  }

  clearBloomFilter(rowGroup = 0, column = 0) {
    const offset = Number(this.metadata(rowGroup, column)[Field.bloomFilterOffset]);
    const { struct, length } = decode(this.body.subarray(offset));
    this.body.fill(0, offset + length, offset + length + struct.field_1);
  }

  save(path = this.path) {
    return save(path, withFooter(this.body, encode(this.footer)));
  }
}

export function forge(path, edit: (file: Forgery) => unknown) {
  const file = new Forgery(path);
  edit(file);
  return file.save();
}

export function withFooter(body, footer) {
  return Buffer.concat([body, footer, int32(footer.length), Buffer.from("PAR1")]);
}

/** Writes `_metadata` as Spark and Dask do: the row groups of all the parts in one footer. */
export function writeSummary(folder, parts) {
  const summary = new Forgery(join(folder, parts[0]));
  const groups = parts.flatMap((part) => {
    const own = new Forgery(join(folder, part)).footer[Field.rowGroups];
    for (const chunk of own.flatMap((group) => group[Field.chunks])) chunk[Field.filePath] = part;
    return own;
  });
  summary.body = Buffer.from("PAR1");
  summary.footer[Field.rowGroups] = groups;
  summary.footer[Field.fileRows] = groups.reduce((sum, group) => sum + group[Field.groupRows], 0n);
  return summary.save(join(folder, "_metadata"));
}

export const bytesOf = (array) => new Uint8Array(array.buffer);
export const int32 = (value) => bytesOf(Int32Array.of(value));
export const int64 = (value) => bytesOf(BigInt64Array.of(value));
export const double = (value) => bytesOf(Float64Array.of(value));

function decode(bytes) {
  const reader = { view: new DataView(Uint8Array.from(bytes).buffer), offset: 0 };
  return { struct: deserializeTCompactProtocol(reader), length: reader.offset };
}

export function encode(struct) {
  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, inFieldOrder(struct));
  return new Uint8Array(writer.getBuffer());
}

function inFieldOrder(value) {
  if (Array.isArray(value)) return value.map(inFieldOrder);
  if (typeof value !== "object" || value instanceof Uint8Array) return value;
  const fields = Object.entries(value).sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return Object.fromEntries(fields.map(([name, field]) => [name, inFieldOrder(field)]));
}
