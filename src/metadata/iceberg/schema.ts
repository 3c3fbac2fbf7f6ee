import { z } from "zod";
import { corrupt } from "../auditor/unreadable.js";
import { parseExactJson } from "../tables/exact-json.js";
import { type Field, primitiveOf, type TableSchema } from "../tables/schema.js";
import { integer, type Metadata } from "./metadata.js";

const SQL_NAMES = {
  boolean: "BOOLEAN",
  int: "INTEGER",
  long: "BIGINT",
  float: "FLOAT",
  double: "DOUBLE",
  date: "DATE",
  time: "TIME",
  timestamp: "TIMESTAMP",
  timestamptz: "TIMESTAMPTZ",
  timestamp_ns: "TIMESTAMP_NS",
  timestamptz_ns: "TIMESTAMPTZ_NS",
  string: "VARCHAR",
  uuid: "UUID",
  binary: "BLOB",
  // Never stored, and always null.
  unknown: "INTEGER",
};

export const FILE_PATH_ID = 2147483546;

const member = z.object({
  id: integer,
  name: z.string(),
  type: z.unknown(),
  "initial-default": z.unknown().optional(),
});

const dataType = z.union([
  z.string(),
  z.object({ type: z.literal("struct"), fields: z.array(z.unknown()) }),
  z.object({ type: z.literal("list"), "element-id": z.string(), element: z.unknown() }),
  z.object({
    type: z.literal("map"),
    "key-id": z.string(),
    key: z.unknown(),
    "value-id": z.string(),
    value: z.unknown(),
  }),
]);

const mapping = z.array(
  z.object({ "field-id": integer.nullish(), names: z.array(z.string()), fields: z.unknown().optional() }),
);

/** The columns of a position delete file. */
export const POSITIONS: TableSchema = {
  matchBy: "id",
  fields: [
    { id: String(FILE_PATH_ID), name: "file_path", type: "string" },
    { id: "2147483545", name: "pos", type: "long" },
  ].map((field) => fieldOf(field, new Map())),
};

/** The current schema, unless another is asked for. */
export function schemaOf(table: Metadata, id = table["current-schema-id"]): TableSchema {
  try {
    const { fields = [] } = table.schemas.find((one) => one["schema-id"] === id) ?? table.schema ?? {};
    if (fields.length === 0) throw new Error("There is no schema.");
    const names = new Map(namesIn(parseExactJson(String(table.properties?.["schema.name-mapping.default"] ?? "[]"))));
    return { matchBy: "id", fields: fields.map((field) => fieldOf(field, names)) };
  } catch {
    throw corrupt("the table's schema cannot be decoded");
  }
}

/** What files that have no field ids call each field. */
function namesIn(fields: unknown): [number, string[]][] {
  return mapping.parse(fields ?? []).flatMap((one) => [[one["field-id"] ?? -1, one.names], ...namesIn(one.fields)]);
}

function fieldOf(json: unknown, names: Map<number, string[]>): Field {
  const { id, name, type: declared, "initial-default": initial = null } = member.parse(json);
  const type = dataType.parse(declared);
  const named = {
    id,
    name,
    storedNames: names.get(id) ?? [],
    fields: [],
    declared: typeof type === "string" ? type : type.type,
  };
  const primitive = primitiveOf(named.declared.replace(/^fixed\[.*/, "binary"), SQL_NAMES);
  const hasOddDefault = initial !== null && (!primitive || primitive.meaning.name === "binary");
  const filling = hasOddDefault ? { hasOddDefault } : initial === null ? {} : { initial: String(initial) };
  if (typeof type === "string") return { ...named, ...filling, kind: "value", type: primitive };
  const members =
    type.type === "struct"
      ? type.fields
      : type.type === "list"
        ? [{ id: type["element-id"], name: "element", type: type.element }]
        : (["key", "value"] as const).map((part) => ({ id: type[`${part}-id`], name: part, type: type[part] }));
  return { ...named, ...filling, kind: type.type, fields: members.map((one) => fieldOf(one, names)) };
}
