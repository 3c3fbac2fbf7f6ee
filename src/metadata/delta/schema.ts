import { z } from "zod";
import { corrupt, Unreadable } from "../auditor/unreadable.js";
import { type Field, primitiveOf, type TableSchema } from "../tables/schema.js";
import type { MetaData, Protocol } from "./actions.js";

const SQL_NAMES = {
  boolean: "BOOLEAN",
  byte: "TINYINT",
  short: "SMALLINT",
  integer: "INTEGER",
  long: "BIGINT",
  float: "FLOAT",
  double: "DOUBLE",
  date: "DATE",
  timestamp: "TIMESTAMPTZ",
  timestamp_ntz: "TIMESTAMP",
  string: "VARCHAR",
  binary: "BLOB",
  // Never stored, and always null.
  void: "INTEGER",
};

/** A variant's statistics are listed as unchecked where they occur. */
const READER_FEATURES = new Set([
  ...["columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"],
  ...["typeWidening", "typeWidening-preview"],
  ...["variantType", "variantType-preview", "variantShredding", "variantShredding-preview"],
]);

const structField = z.object({
  name: z.string(),
  type: z.unknown(),
  metadata: z
    .object({
      "delta.columnMapping.id": z.number().optional(),
      "delta.columnMapping.physicalName": z.string().optional(),
      "delta.generationExpression": z.unknown().optional(),
    })
    .nullish(),
});

const dataType = z.union([
  z.string(),
  z.object({ type: z.literal("struct"), fields: z.array(structField) }),
  z.object({ type: z.literal("array"), elementType: z.unknown() }),
  z.object({ type: z.literal("map"), keyType: z.unknown(), valueType: z.unknown() }),
  z.object({ type: z.literal("udt"), sqlType: z.unknown() }),
]);

export interface DeltaSchema extends TableSchema {
  /** The length at which a writer may cut a string's bounds. */
  prefixLength: number;
  /** Partition columns that are computed from others. Spark skips their partitions on a filter of those others. */
  generatedPartitions: string[];
}

/** Throws unless every feature that a reader must respect is one that this code knows. */
export function requireSupported({ minReaderVersion, readerFeatures }: Protocol, { format }: MetaData): void {
  const unknown = [
    ...(minReaderVersion > 3 ? [`reader version ${minReaderVersion}`] : []),
    ...(readerFeatures ?? []).filter((name) => !READER_FEATURES.has(name)).map((name) => `table feature ${name}`),
    ...(format && format.provider !== "parquet" ? [`file format ${format.provider}`] : []),
  ];
  if (unknown.length > 0) throw new Unreadable("unsupported", `Delta's ${unknown.join(" and ")} is not supported`);
}

export function schemaOf(protocol: Protocol, { schemaString, partitionColumns, configuration }: MetaData): DeltaSchema {
  const allowsMapping = protocol.minReaderVersion === 2 || protocol.readerFeatures?.includes("columnMapping");
  const mode = (allowsMapping && configuration?.["delta.columnMapping.mode"]?.toLowerCase()) || "none";
  if (!["none", "name", "id"].includes(mode)) {
    throw new Unreadable("unsupported", `Delta's column mapping mode ${mode} is not supported`);
  }
  const generated = new Set<Field>();

  function fieldOf(name: string, declared: unknown): Field {
    const type = dataType.parse(declared);
    const named = { name, storedNames: [name], fields: [], declared: typeof type === "string" ? type : type.type };
    if (typeof type === "string") return { ...named, kind: "value", type: primitiveOf(type, SQL_NAMES) };
    if (type.type === "udt") return fieldOf(name, type.sqlType);
    if (type.type === "array") return { ...named, kind: "list", fields: [fieldOf("element", type.elementType)] };
    if (type.type === "struct") return { ...named, kind: "struct", fields: type.fields.map(memberOf) };
    return { ...named, kind: "map", fields: [fieldOf("key", type.keyType), fieldOf("value", type.valueType)] };
  }

  function memberOf({ name, type, metadata }: z.infer<typeof structField>): Field {
    const field = fieldOf(name, type);
    if (metadata?.["delta.generationExpression"]) generated.add(field);
    if (mode === "none") return field;
    const storedNames = [metadata?.["delta.columnMapping.physicalName"] ?? name];
    return Object.assign(field, { id: metadata?.["delta.columnMapping.id"], storedNames });
  }

  try {
    const { fields } = fieldOf("", JSON.parse(schemaString ?? ""));
    const partitioned = new Set(partitionColumns?.map((name) => name.toLowerCase()));
    for (const field of fields) if (partitioned.has(field.name.toLowerCase())) field.isPartition = true;
    return {
      fields,
      matchBy: mode === "id" ? "id" : "name",
      prefixLength: Number(configuration?.["delta.dataSkippingStringPrefixLength"] ?? 32),
      generatedPartitions: [...generated].filter(({ isPartition }) => isPartition).map(({ name }) => name),
    };
  } catch {
    throw corrupt("the table's schema cannot be decoded");
  }
}
