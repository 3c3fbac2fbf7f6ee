import { formatValue } from "../auditor/format-value.js";
import type { Scalar } from "../auditor/scalar.js";
import { type Column, columnsOf, type TableSchema } from "../tables/schema.js";
import type { SpecField } from "./metadata.js";
import { type Transform, transformOf } from "./transforms.js";
import { tupleValue } from "./values.js";

/** A field of a partition spec that a filter on some column can skip files by. */
export interface PartitionField {
  /** Its place in the tuple. */
  index: number;
  name: string;
  declared: string;
  column: Column;
  transform: Transform;
}

export interface BoundSpec {
  fields: PartitionField[];
  /** The transforms that are not supported. */
  unknown: { declared: string; column: string | null }[];
}

/** Fields that are void, or whose column has been dropped, claim nothing. */
export function bindSpec(spec: SpecField[], schema: TableSchema): BoundSpec {
  const columns = columnsOf(schema.fields);
  const bound: BoundSpec = { fields: [], unknown: [] };
  for (const [index, { name, transform: declared, "source-id": sourceId }] of spec.entries()) {
    const column = columns.find(({ field }) => field.id === sourceId);
    if (declared === "void" || (sourceId !== undefined && !column)) continue;
    const transform = column?.field.type && transformOf(declared, column.field.type.meaning);
    if (column && transform) bound.fields.push({ index, name, declared, column, transform });
    else bound.unknown.push({ declared, column: column?.name ?? null });
  }
  return bound;
}

/** A partition that is a column's own value goes by that column's present name. */
export function partitionOf(tuple: unknown[], { fields }: BoundSpec): Record<string, string | null> {
  return Object.fromEntries(
    fields.map((field) => [
      field.declared === "identity" ? field.column.name : field.name,
      partitionText(tupleValue(tuple[field.index], field.transform.result), field),
    ]),
  );
}

/** A timestamp is spelt as in SQL, and as Hive and Delta spell it. */
export function partitionText(value: Scalar | null, { transform }: PartitionField): string | null {
  const text = value === null ? null : formatValue(value, transform.result);
  return text && transform.result.name === "timestamp" ? text.replace("T", " ") : text;
}
