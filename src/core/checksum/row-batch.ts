import type { ExampleRow } from "../verdict.js";
import type { RowEncoder } from "./row-encoder.js";

/** A slice of a result, in whatever form its engine holds it. */
export interface RowBatch {
  readonly rows: number;
  encode(row: number, encoder: RowEncoder): void;
  example(row: number): ExampleRow;
}
