import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import { ByteWriter } from "hyparquet-writer";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { writePlain } from "hyparquet-writer/src/plain.js";
import { snappyCompress } from "hyparquet-writer/src/snappy.js";

// The writer brings its own version of hyparquet, whose types differ from ours.
type FileMetaData = Parameters<typeof writeMetadata>[1];
type SchemaElement = FileMetaData["schema"][number];
type RowGroup = FileMetaData["row_groups"][number];
type ColumnChunk = RowGroup["columns"][number];
type Statistics = NonNullable<NonNullable<ColumnChunk["meta_data"]>["statistics"]>;

const MAGIC = Buffer.from("PAR1");

const TYPES = {
  integer: { type: "INT32" },
  date: { type: "INT32", converted_type: "DATE" },
  text: { type: "BYTE_ARRAY", converted_type: "UTF8" },
} as const;

/** Dates are days since 1970, and text is ASCII. */
export interface Column {
  name: string;
  type: keyof typeof TYPES;
  values: number[] | string[];
}

/** What the footer is to say of one column chunk, given the truth. */
export type Claim = (truth: Statistics, column: string, group: number) => Statistics | undefined;

/**
 * Writes a file from hyparquet-writer's parts. Its own writer gives pages no CRC, and DuckDB's rounds row groups to
 * multiples of 2,048; neither can be told to lie.
 */
export function writeParquet(
  path: string,
  columns: Column[],
  groupRows: number,
  claim: Claim = (truth) => truth,
): void {
  const writer = new ByteWriter();
  writer.appendBytes(MAGIC);
  const rows = columns[0]?.values.length ?? 0;
  const row_groups = Array.from({ length: Math.ceil(rows / groupRows) }, (_, group): RowGroup => {
    const start = writer.offset;
    const chunks = columns.map((column) => {
      const values = column.values.slice(group * groupRows, (group + 1) * groupRows);
      return writeChunk(writer, { ...column, values }, claim(statisticsOf(values), column.name, group));
    });
    const num_rows = BigInt(Math.min(groupRows, rows - group * groupRows));
    return { columns: chunks, num_rows, total_byte_size: BigInt(writer.offset - start) };
  });
  const leaves = columns.map(
    ({ name, type }): SchemaElement => ({ name, repetition_type: "REQUIRED", ...TYPES[type] }),
  );
  const schema = [{ name: "root", num_children: leaves.length }, ...leaves];
  const metadata: FileMetaData = {
    version: 1,
    created_by: "prunewatch demo",
    schema,
    num_rows: BigInt(rows),
    row_groups,
    metadata_length: 0,
  };
  writeMetadata(writer, metadata);
  writer.appendBytes(MAGIC);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, writer.getBytes());
}

function statisticsOf(values: (number | string)[]): Statistics {
  let [min_value = 0, max_value = min_value] = values.slice(0, 1);
  for (const value of values) {
    if (value < min_value) min_value = value;
    if (value > max_value) max_value = value;
  }
  return { min_value, max_value, null_count: 0n };
}

function writeChunk(
  writer: ByteWriter,
  { name, type, values }: Column,
  statistics: Statistics | undefined,
): ColumnChunk {
  const plain = new ByteWriter();
  writePlain(plain, values, TYPES[type].type, undefined);
  const page = snappyCompress(plain.getBytes());
  const start = writer.offset;
  writePageHeader(writer, {
    type: "DATA_PAGE",
    uncompressed_page_size: plain.offset,
    compressed_page_size: page.length,
    crc: crc32(page) | 0,
    data_page_header: {
      num_values: values.length,
      encoding: "PLAIN",
      definition_level_encoding: "RLE",
      repetition_level_encoding: "RLE",
    },
  });
  const headerSize = writer.offset - start;
  writer.appendBytes(page);
  return {
    file_offset: 0n,
    meta_data: {
      type: TYPES[type].type,
      encodings: ["PLAIN"],
      path_in_schema: [name],
      codec: "SNAPPY",
      num_values: BigInt(values.length),
      total_uncompressed_size: BigInt(headerSize + plain.offset),
      total_compressed_size: BigInt(headerSize + page.length),
      data_page_offset: BigInt(start),
      statistics,
    },
  };
}
