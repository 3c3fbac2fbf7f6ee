import type { ExampleRow } from "../verdict.js";
import type { RowEncoder } from "./row-encoder.js";

/** A slice of a result, in whatever form its engine holds it. */
export interface RowBatch {
  readonly rows: number;
  /** Present when this is not the result, but a digest that the engine made of so many rows. */
  readonly standsFor?: number;
  encode(row: number, encoder: RowEncoder): void;
  example(row: number): ExampleRow;
}
