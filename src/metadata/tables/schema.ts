import type { ValueType } from "../auditor/scalar.js";
import { Unreadable } from "../auditor/unreadable.js";
import type { Leaf } from "../parquet/format/schema.js";

/** A table's columns, whichever format declares them. */
export interface TableSchema {
  fields: Field[];
  /** How fields are found in a data file. One that has no field ids is always read by `storedNames`. */
  matchBy: "id" | "name";
}

export interface Field {
  name: string;
  id?: number;
  /** What data files may call it. */
  storedNames: string[];
  kind: "value" | "struct" | "list" | "map";
  /** A struct's members, a list's element, or a map's key and value. */
  fields: Field[];
  /** The type in the format's words. */
  declared: string;
  /** Absent for a nested type, and for one that is not supported. */
  type?: Primitive;
  /** Its value, as text, in files that are older than the field. */
  initial?: string;
  /** It has such a value, of a type for which that is not supported. */
  hasOddDefault?: boolean;
  /** Its values stand in the log, and a copy in a data file is not read. */
  isPartition?: boolean;
}

export interface Primitive {
  meaning: ValueType;
  sql: string;
}

/** A field that statistics can be about: any that is not a struct. */
export interface Column {
  /** The dotted path. */
  name: string;
  /** From the top-level field down to this one. */
  ancestry: Field[];
  field: Field;
}

const instant = (fractionDigits: number, utc: boolean): ValueType => ({ name: "timestamp", fractionDigits, utc });

/** By their names in SQL. */
const MEANINGS: Record<string, ValueType> = {
  BOOLEAN: { name: "boolean" },
  TINYINT: { name: "integer" },
  SMALLINT: { name: "integer" },
  INTEGER: { name: "integer" },
  BIGINT: { name: "integer" },
  FLOAT: { name: "float", bits: 32, totalOrder: false },
  DOUBLE: { name: "float", bits: 64, totalOrder: false },
  DATE: { name: "date" },
  TIME: { name: "time", fractionDigits: 6, utc: false },
  TIMESTAMP: instant(6, false),
  TIMESTAMPTZ: instant(6, true),
  TIMESTAMP_NS: instant(9, false),
  TIMESTAMPTZ_NS: instant(9, true),
  VARCHAR: { name: "text" },
  BLOB: { name: "binary" },
  UUID: { name: "uuid" },
};

/** `sqlNames` translates a format's types. All formats spell a decimal alike. */
export function primitiveOf(declared: string, sqlNames: Record<string, string>): Primitive | undefined {
  const [, precision, scale] = /^decimal\( ?(\d\d?) ?, ?(\d\d?) ?\)$/.exec(declared) ?? [];
  if (precision) return { meaning: { name: "decimal", scale: Number(scale) }, sql: `DECIMAL(${precision}, ${scale})` };
  const sql = sqlNames[declared] ?? "";
  const meaning = MEANINGS[sql];
  return meaning && { meaning, sql };
}

export function columnsOf(fields: Field[], above: Field[] = []): Column[] {
  return fields.flatMap((field) => {
    const ancestry = [...above, field];
    if (field.kind === "struct") return columnsOf(field.fields, ancestry);
    return { name: ancestry.map(({ name }) => name).join("."), ancestry, field };
  });
}

/** Those that a column `a.b` shares with the member `b` of a struct `a`. */
export function ambiguousNames({ fields }: TableSchema): Set<string> {
  const names = columnsOf(fields).map(({ name }) => name);
  return new Set(names.sort().filter((name, at) => name === names[at - 1]));
}

/** The fields that a leaf of a data file lies in, down to its column. Undefined if the table has dropped it. */
export function ancestryOf({ path, ids }: Leaf, { fields, matchBy }: TableSchema): Field[] | undefined {
  const byId = matchBy === "id" && ids[0] !== undefined;
  const ancestry: Field[] = [];
  for (const [depth, stored] of path.entries()) {
    const among = ancestry.at(-1)?.fields ?? fields;
    const field = byId
      ? among.find(({ id }) => id === ids[depth])
      : (among.find(({ storedNames }) => storedNames.includes(stored)) ??
        among.find(({ storedNames }) => storedNames.some((name) => name.toLowerCase() === stored.toLowerCase())));
    if (!field) return undefined;
    ancestry.push(field);
    if (field.kind !== "struct") return ancestry;
  }
  return undefined;
}

/** Readers disagree on such a file: some go by the order of its columns, and some find only nulls. */
export function requireMatchable(leaves: Leaf[], schema: TableSchema): void {
  if (schema.matchBy === "name" || leaves.some((leaf) => leaf.ids[0] !== undefined || ancestryOf(leaf, schema))) return;
  throw new Unreadable("unsupported", "a data file has no field ids, and the table has no name mapping for it");
}
