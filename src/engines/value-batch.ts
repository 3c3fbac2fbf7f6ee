import type { RowBatch } from "../core/checksum/row-batch.js";
import { type RowEncoder, Tag } from "../core/checksum/row-encoder.js";
import type { Json } from "../core/json.js";
import type { ExampleRow } from "../core/verdict.js";

/** All but numbers stay as the server wrote them, which loses no digit of a time or of anything else. */
export type ValueKind = "integer" | "float" | "decimal" | "other";

export interface Column {
  name: string;
  kind: ValueKind;
}

const SAFE_DIGITS = 15;
const MAX_SCALE = 255;
const PLAIN_DECIMAL = /^(-?\d+)(?:\.(\d*?)0*)?$/;

/** Rows as a server sends them: text or JSON, with what a double cannot hold given as text. */
export class ValueBatch implements RowBatch {
  readonly rows: number;

  constructor(
    private readonly values: Json[][],
    private readonly columns: Column[],
  ) {
    this.rows = values.length;
  }

  encode(row: number, encoder: RowEncoder): void {
    const values = this.values[row] as Json[];
    for (let at = 0; at < values.length; at++) encode(values[at] as Json, (this.columns[at] as Column).kind, encoder);
  }

  example(row: number): ExampleRow {
    const names = this.columns.map(({ name }) => name);
    const unique = (name: string, at: number): string => (names.indexOf(name) === at ? name : `${name}:${at}`);
    return Object.fromEntries(names.map((name, at) => [unique(name, at), this.values[row]?.[at] ?? null]));
  }
}

function encode(value: Json, kind: ValueKind, encoder: RowEncoder): void {
  if (value === null) encoder.null();
  else if (typeof value === "boolean") encoder.boolean(value);
  else if (typeof value === "object") encodeNested(value, encoder);
  else if (kind === "integer") encoder.integer(String(value).length <= SAFE_DIGITS ? Number(value) : BigInt(value));
  else if (kind === "float" || typeof value === "number")
    encoder.float(Number(String(value).replace(/inf$/, "Infinity")));
  else if (kind === "decimal") encodeDecimal(value, encoder);
  else encoder.text(value);
}

/** A map's entries come in any order. */
function encodeNested(value: object, encoder: RowEncoder): void {
  const items: Json[] = Array.isArray(value) ? value : Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  encoder.open(Tag.list, items.length);
  for (const item of items) encode(item, "other", encoder);
}

/** 1.0 equals 1.00, and a group of them may show either. */
function encodeDecimal(text: string, encoder: RowEncoder): void {
  const [, whole, fraction = ""] = PLAIN_DECIMAL.exec(text) ?? [];
  if (whole === undefined) encoder.text(text);
  else if (fraction.length > MAX_SCALE) encoder.text(`${whole}.${fraction}`);
  else encoder.scaled(Tag.decimal, fraction.length, BigInt(whole + fraction));
}
