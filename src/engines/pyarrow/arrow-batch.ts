import { type DataType, type Field, Type, tableFromIPC } from "@uwdata/flechette";
import type { RowBatch } from "../../core/checksum/row-batch.js";
import { type RowEncoder, Tag } from "../../core/checksum/row-encoder.js";
import type { Json } from "../../core/json.js";
import type { ExampleRow } from "../../core/verdict.js";
import { formatValue } from "../../metadata/auditor/format-value.js";

const EXACT = { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true };
const MS_A_DAY = 86_400_000;

/** One Arrow IPC stream. */
export class ArrowBatch implements RowBatch {
  readonly rows: number;
  private readonly columns: { field: Field; values: ArrayLike<unknown> }[];

  constructor(stream: Uint8Array) {
    // The copy is aligned, as typed arrays need.
    const table = tableFromIPC(new Uint8Array(stream), EXACT);
    this.rows = table.numRows;
    this.columns = table.schema.fields.map((field, at) => ({ field, values: table.getChildAt(at).toArray() }));
  }

  encode(row: number, encoder: RowEncoder): void {
    for (const { field, values } of this.columns) encode(values[row], field.type, encoder);
  }

  example(row: number): ExampleRow {
    return Object.fromEntries(this.columns.map(({ field, values }) => [field.name, show(values[row], field.type)]));
  }
}

/** The members of a list, map or struct with their types. Undefined for any other value. */
function membersOf(value: unknown, type: DataType): [unknown, DataType][] | undefined {
  const children = ("children" in type && (type.children as Field[])) || [];
  if (type.typeId === Type.Struct) {
    return children.map(({ name, type }, at) => [
      Array.isArray(value) ? value[at] : (value as Record<string, unknown>)[name],
      type,
    ]);
  }
  return children[0] && Array.from(value as unknown[], (item) => [item, children[0]?.type as DataType]);
}

function encode(value: unknown, type: DataType, encoder: RowEncoder): void {
  const units = value as number | bigint;
  if (value === null || value === undefined) encoder.null();
  else if (typeof value === "string") encoder.text(value);
  else if (typeof value === "boolean") encoder.boolean(value);
  else if (type.typeId === Type.Int || type.typeId === Type.Duration) encoder.integer(units);
  else if (type.typeId === Type.Float) encoder.float(Number(value));
  else if (type.typeId === Type.Decimal) encoder.scaled(Tag.decimal, type.scale, units);
  else if (type.typeId === Type.Date) encoder.scaled(Tag.date, 0, Math.floor(Number(value) / MS_A_DAY));
  else if (type.typeId === Type.Time) encoder.scaled(Tag.time, 3 * type.unit, units);
  else if (type.typeId === Type.Timestamp)
    encoder.scaled(type.timezone ? Tag.instant : Tag.timestamp, 3 * type.unit, units);
  else if (type.typeId === Type.Dictionary) encode(value, type.dictionary, encoder);
  else {
    const members = membersOf(value, type);
    if (members) encoder.open(type.typeId === Type.Struct ? Tag.struct : Tag.list, members.length);
    else encoder.bytes(value as Uint8Array);
    for (const [member, memberType] of members ?? []) encode(member, memberType, encoder);
  }
}

function show(value: unknown, type: DataType): Json {
  if (value === null || value === undefined) return null;
  if (type.typeId === Type.Dictionary) return show(value, type.dictionary);
  if (type.typeId === Type.Decimal) return formatValue(BigInt(value as bigint), { name: "decimal", scale: type.scale });
  if (type.typeId === Type.Date) return formatValue(BigInt(Math.floor(Number(value) / MS_A_DAY)), { name: "date" });
  if (type.typeId === Type.Timestamp)
    return formatValue(value as bigint, {
      name: "timestamp",
      fractionDigits: 3 * type.unit,
      utc: Boolean(type.timezone),
    });
  if (typeof value !== "object")
    return typeof value === "boolean" || Number.isFinite(value) ? (value as Json) : String(value);
  return (
    membersOf(value, type)?.map(([member, memberType]) => show(member, memberType)) ??
    Buffer.from(value as Uint8Array).toString("hex")
  );
}
