import { type Compressors, parquetMetadata, parquetReadObjects, parquetSchema, type SchemaTree } from "hyparquet";
import { isRecord } from "../../core/json.js";
import { formatValue } from "../auditor/format-value.js";
import { corrupt } from "../auditor/unreadable.js";
import { ReadWindow } from "../files/read-window.js";
import { CODECS, decompressorFor } from "../parquet/decoding/codecs.js";
import { scalarOf } from "../parquet/decoding/scalar-of.js";
import { viewOf } from "../parquet/format/cursor.js";
import { type Chunk, readFooter } from "../parquet/format/footer.js";
import { scanChunk } from "../parquet/scan-chunk.js";

type Row = Record<string, unknown>;

const compressors: Compressors = Object.fromEntries(
  CODECS.map((name, codec) => [name, (input: Uint8Array, size: number) => decompressorFor(codec)(input, size)]),
);

const timestamp = (fractionDigits: number) => (ticks: bigint) =>
  formatValue(ticks, { name: "timestamp", fractionDigits, utc: false });

const parsers = {
  timestampFromMilliseconds: timestamp(3),
  timestampFromMicroseconds: timestamp(6),
  timestampFromNanoseconds: timestamp(9),
  dateFromDays: (days: number) => formatValue(BigInt(days), { name: "date" }),
};

/** The rows of a Parquet file that is part of a log. Dates, timestamps and decimals come as exact text. */
export async function parquetRows(bytes: Uint8Array, wanted: string[]): Promise<Row[]> {
  const file = new Uint8Array(bytes).buffer;
  await requireWhole(new Uint8Array(file), wanted);
  const metadata = parquetMetadata(file);
  const trees = parquetSchema(metadata).children.filter(({ element }) => wanted.includes(element.name));
  const decimals = trees.flatMap(takeDecimals);
  const columns = trees.map(({ element }) => element.name);
  const rows = await parquetReadObjects({ file, metadata, columns, compressors, parsers, utf8: false });
  for (const { path, scale } of decimals) for (const row of rows) spellDecimal(row, path, scale);
  return rows;
}

/** hyparquet allocates whatever a count states, and tests no checksum, so the audit's own decoder goes first. */
async function requireWhole(bytes: Uint8Array, wanted: string[]): Promise<void> {
  const read = async (target: Uint8Array, offset: number): Promise<void> =>
    target.set(bytes.subarray(offset, offset + target.length));
  const window = new ReadWindow({ size: bytes.length, read });
  const footer = await readFooter(window);
  if (footer.rowGroups.reduce((sum, { rows }) => sum + rows, 0) !== footer.rows) throw miscounted();
  for (const { rows, chunks } of footer.rowGroups) {
    for (const [index, leaf] of footer.leaves.entries()) {
      if (!wanted.includes(leaf.path[0] ?? "")) continue;
      const { observed } = await scanChunk(window, chunks[index] as Chunk, leaf);
      if (observed.rows !== rows) throw miscounted();
    }
  }
}

function miscounted(): Error {
  return corrupt("its rows are not as many as its footer says");
}

/** hyparquet reads a decimal through a float, so it is told that they are plain integers and bytes. */
function takeDecimals({ element, children, path }: SchemaTree): { path: string[]; scale: number }[] {
  const { converted_type, logical_type } = element;
  // Old writers leave their strings unmarked.
  if (element.type === "BYTE_ARRAY" && !converted_type && !logical_type) element.converted_type = "UTF8";
  if (converted_type !== "DECIMAL" && logical_type?.type !== "DECIMAL") return children.flatMap(takeDecimals);
  Object.assign(element, { converted_type: undefined, logical_type: undefined });
  return [{ path, scale: logical_type?.type === "DECIMAL" ? logical_type.scale : (element.scale ?? 0) }];
}

function spellDecimal(holder: unknown, [name = "", ...below]: string[], scale: number): void {
  if (!isRecord(holder)) return;
  const value = holder[name];
  if (below.length > 0) {
    spellDecimal(value, below, scale);
  } else if (value !== null && value !== undefined) {
    const unscaled =
      value instanceof Uint8Array ? scalarOf("big-endian", viewOf(value), 0, value.length) : BigInt(value as number);
    holder[name] = formatValue(unscaled, { name: "decimal", scale });
  }
}
