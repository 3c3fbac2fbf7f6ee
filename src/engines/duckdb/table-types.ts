import { quoteIdentifier, quoteString } from "../../core/sql/quote.js";
import { Inconclusive } from "../../core/verdict.js";
import type { Field, TableSchema } from "../../metadata/tables/schema.js";

export function typeOf({ name, kind, fields, type, declared, hasOddDefault }: Field): string {
  if (hasOddDefault) {
    throw new Inconclusive("not_replayable", `The initial-default of the table's column ${name} is not supported.`);
  }
  const members = fields.map(typeOf);
  if (kind === "list") return `${members[0]}[]`;
  if (kind === "map") return `MAP(${members.join(", ")})`;
  if (kind === "struct")
    return `STRUCT(${fields.map((field, at) => `${quoteIdentifier(field.name)} ${members[at]}`).join(", ")})`;
  if (type) return type.sql;
  throw new Inconclusive(
    "not_replayable",
    `The table's column ${name} has the type ${declared}, which is not supported.`,
  );
}

/** Text that casts to the field's type. An instant that names no zone is read in the session's, as Spark does. */
export function literalOf(text: string | null, { type }: Field): string {
  if (text === null) return "NULL";
  return type?.meaning.name === "binary" ? `encode(${quoteString(text)})` : quoteString(text);
}

/** The `schema` option of `read_parquet`, which finds each field in each file, casts it, and fills it in if absent. */
export function schemaOption(fields: Field[], matchBy: TableSchema["matchBy"]): string {
  // DuckDB cannot mix ids and names, and Delta gives no id to the element of a list.
  const byId = matchBy === "id" && everyField(fields, ({ id }) => id !== undefined);
  const mapOf = (members: Field[], parent?: Field): string => {
    const entries = members.map((field) => {
      const key = byId
        ? field.id
        : quoteString(parent?.kind === "list" ? "list" : (field.storedNames[0] ?? field.name));
      // Writers name the levels of a list in several ways, which a cast sees through.
      const isCast =
        field.kind !== "struct" &&
        !byId &&
        everyField(field.fields, ({ name, storedNames }) => storedNames[0] === name);
      const children = isCast || field.kind === "value" ? "" : `, children: ${mapOf(field.fields, field)}`;
      const initial = literalOf(field.initial ?? null, field);
      return `${key}: {name: ${quoteString(field.name)}, type: ${quoteString(typeOf(field))}, default_value: ${initial}${children}}`;
    });
    return `MAP {${entries.join(", ")}}`;
  };
  return mapOf(fields);
}

function everyField(fields: Field[], test: (field: Field) => boolean): boolean {
  return fields.every((field) => test(field) && everyField(field.fields, test));
}
