import { hash } from "node:crypto";
import type { DuckDBType, DuckDBValue } from "@duckdb/node-api";
import type { RowBatch } from "../../../core/checksum/row-batch.js";
import type { RowEncoder } from "../../../core/checksum/row-encoder.js";
import type { ExampleRow } from "../../../core/verdict.js";
import { encoderFor, type ValueEncoder } from "../results/value-encoders.js";

export interface NamedColumn {
  name: string;
  index: number;
  /** Stands for the column's name, and the names of the fields within it. */
  mark: number;
  encode: ValueEncoder;
}

export function namedColumns(columns: [string, DuckDBType][]): NamedColumn[] {
  return columns
    .map(([name, type], index) => {
      const mark = hash("sha256", JSON.stringify([name, ...fieldsOf(type)]), "buffer").readUIntBE(0, 6);
      return { name, index, mark, encode: encoderFor(type) };
    })
    .sort((a, b) => a.mark - b.mark);
}

function fieldsOf(type: DuckDBType): string[] {
  if ("entryNames" in type)
    return [...type.entryNames.map((name) => name.toLowerCase()), ...type.entryTypes.flatMap(fieldsOf)];
  return "valueType" in type ? fieldsOf(type.valueType) : [];
}

/**
 * Some rows of a chunk, each as the marks and values of its columns that are not NULL. So a row hashes alike in any
 * file, whatever the order of the columns there and whichever empty ones it has.
 */
export class NamedRows implements RowBatch {
  readonly rows: number;
  private readonly columns: (NamedColumn & { values: DuckDBValue[] })[];

  constructor(
    chunk: DuckDBValue[][],
    columns: NamedColumn[],
    private readonly chosen: number[],
  ) {
    this.rows = chosen.length;
    this.columns = columns.map((column) => ({ ...column, values: chunk[column.index] ?? [] }));
  }

  encode(row: number, encoder: RowEncoder): void {
    const place = this.chosen[row] as number;
    // A row of nothing but NULLs still needs a hash of its own.
    encoder.null();
    for (const { values, mark, encode } of this.columns) {
      const value = values[place] ?? null;
      if (value === null) continue;
      encoder.integer(mark);
      encode(value, encoder);
    }
  }

  example(): ExampleRow {
    return {};
  }
}
