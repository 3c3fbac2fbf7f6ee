import { remember } from "../../../core/remember.js";
import { quoteIdentifier, quoteString } from "../../../core/sql/quote.js";
import type { ColumnTypes, PartitionedFile, PartitionValues } from "../../content-reader.js";
import { typeOf } from "../table-types.js";

/** Text such as `007` stays text, so that the cast does not make two values one. */
const INFERRED: Record<string, RegExp> = {
  BIGINT: /^(0|-?[1-9]\d{0,17})$/,
  DATE: /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/,
  TIMESTAMP: /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,6})?$/,
};

/** A type's name comes from a file, and goes into SQL. */
const SCALAR_TYPE = /^[A-Z_ ]+(\(\d+, ?\d+\))?$/;

export function typesOf(files: PartitionedFile[]): ColumnTypes {
  const names = new Set(files.flatMap(({ values }) => Object.keys(values)));
  const stated = files[0]?.file.entry?.schema.fields.filter(({ name }) => names.has(name.toLowerCase())) ?? [];
  const types = stated.map((field) => [field.name.toLowerCase(), typeOf(field)]);
  return { ...infer(files.map(({ values }) => values)), ...Object.fromEntries(types) };
}

function infer(partitions: PartitionValues[]): ColumnTypes {
  const texts = new Map<string, string[]>();
  for (const [column, text] of partitions.flatMap(Object.entries<string | null>)) {
    if (text !== null) remember(texts, column, () => []).push(text);
  }
  const narrowest = (all: string[]): string =>
    Object.entries(INFERRED).find(([, form]) => all.every((text) => form.test(text)))?.[0] ?? "VARCHAR";
  return Object.fromEntries([...texts].map(([column, all]) => [column, narrowest(all)]));
}

/** A value that does not fit its column's type stays text. */
export function typeFor(column: string, text: string | null, types: ColumnTypes): string {
  const known = Object.hasOwn(types, column) ? types[column] : infer([{ [column]: text }])[column];
  // A bare NULL goes with whatever it is compared to.
  if (!known || !SCALAR_TYPE.test(known)) return text === null ? '"NULL"' : "VARCHAR";
  return text === null || (INFERRED[known]?.test(text) ?? true) ? known : "VARCHAR";
}

export const literalOf = (text: string | null): string => (text === null ? "NULL" : quoteString(text));

/** For a select list. */
export function constantColumn(column: string, text: string | null, types: ColumnTypes): string {
  return `CAST(${literalOf(text)} AS ${typeFor(column, text, types)}) AS ${quoteIdentifier(column)}`;
}
