import type { DuckDBDataChunk, DuckDBValue, DuckDBVector } from "@duckdb/node-api";
import type { RowBatch } from "../../../core/checksum/row-batch.js";
import type { RowEncoder } from "../../../core/checksum/row-encoder.js";
import type { Json } from "../../../core/json.js";
import type { ExampleRow } from "../../../core/verdict.js";
import { encoderFor, type ValueEncoder } from "./value-encoders.js";

const MAX_EXAMPLE_LENGTH = 500;

export class ChunkBatch implements RowBatch {
  readonly rows: number;
  private readonly columns: { vector: DuckDBVector; encode: ValueEncoder }[];

  /** Example rows show the columns that have `names`. */
  constructor(
    chunk: DuckDBDataChunk,
    private readonly names: string[] = [],
  ) {
    this.rows = chunk.rowCount;
    this.columns = Array.from({ length: chunk.columnCount }, (_, index) => {
      const vector = chunk.getColumnVector(index);
      return { vector, encode: encoderFor(vector.type) };
    });
  }

  encode(row: number, encoder: RowEncoder): void {
    for (const { vector, encode } of this.columns) encode(vector.getItem(row), encoder);
  }

  example(row: number): ExampleRow {
    return Object.fromEntries(this.names.map((name, index) => [name, show(this.columns[index]?.vector.getItem(row))]));
  }
}

/** A value that JSON holds exactly stays as it is, and any other becomes its text. */
function show(value: DuckDBValue = null): Json {
  if (value === null || typeof value === "boolean" || (typeof value === "number" && Number.isFinite(value)))
    return value;
  if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
  const text = String(value);
  return text.length > MAX_EXAMPLE_LENGTH ? `${text.slice(0, MAX_EXAMPLE_LENGTH)}…` : text;
}
