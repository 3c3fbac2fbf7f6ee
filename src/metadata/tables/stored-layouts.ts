import pMap from "p-map";
import { Recent } from "../../core/recent.js";
import { remember } from "../../core/remember.js";
import { formatValue } from "../auditor/format-value.js";
import { withFile } from "../files/byte-source.js";
import { versionKey } from "../files/file-version.js";
import { ReadWindow } from "../files/read-window.js";
import type { DataFile } from "../files/table.js";
import { readFooter } from "../parquet/format/footer.js";
import type { Leaf } from "../parquet/format/schema.js";
import { claimsOf } from "./claims.js";
import { ancestryOf, type Field, requireMatchable, type TableSchema } from "./schema.js";

/** Files that one scan can read, since they store the table's columns in the same way. */
export interface StoredLayout {
  /** With the very names that these files use. A partition column that they lack is marked `isPartition`. */
  schema: TableSchema;
  files: DataFile[];
}

const known = new Recent<Leaf[]>(100_000);
/** Most files of a table have the same leaves, which are kept once. */
const distinct = new Recent<Leaf[]>(1000);

/** Files that were imported into a table have no field ids, and may lack the columns that they are partitioned by. */
export async function storedLayouts(schema: TableSchema, files: DataFile[]): Promise<StoredLayout[]> {
  if (schema.matchBy === "name") return [{ schema, files }];
  const groups = new Map<Leaf[], DataFile[]>();
  for (const [index, leaves] of (await pMap(files, leavesOf, { concurrency: 16 })).entries()) {
    remember(groups, leaves, () => []).push(files[index] as DataFile);
  }
  return [...groups].map(([leaves, group]) => layoutOf(schema, leaves, group));
}

async function leavesOf(file: DataFile): Promise<Leaf[]> {
  const key = versionKey(file);
  const leaves = known.get(key) ?? (await withFile(file, (source) => readFooter(new ReadWindow(source)))).leaves;
  return remember(known, key, () =>
    remember(distinct, JSON.stringify(leaves.map(({ path, ids }) => [path, ids])), () => leaves),
  );
}

function layoutOf(schema: TableSchema, leaves: Leaf[], files: DataFile[]): StoredLayout {
  requireMatchable(leaves, schema);
  const names = new Map<Field, string>();
  for (const leaf of leaves)
    ancestryOf(leaf, schema)?.forEach((field, depth) => void names.set(field, leaf.path[depth] ?? ""));
  const asStored = (field: Field): Field => ({
    ...field,
    storedNames: [names.get(field) ?? field.storedNames[0] ?? `absent ${field.id}`],
    fields: field.fields.map(asStored),
  });
  const absent = schema.fields.filter((field) => !names.has(field) && !field.isPartition);
  const filled = files.map((file) => ({ ...file, partition: { ...file.partition, ...constantsOf(file, absent) } }));
  const fields = schema.fields.map((field) => ({
    ...asStored(field),
    isPartition: field.isPartition || (absent.includes(field) && !!field.type),
  }));
  return { schema: { fields, matchBy: leaves[0]?.ids[0] === undefined ? "name" : "id" }, files: filled };
}

function constantsOf({ entry }: DataFile, fields: Field[]): Record<string, string | null> {
  const constants = entry && fields.length > 0 ? claimsOf(entry).constants : undefined;
  const textOf = ({ name, type }: Field): string | null => {
    const value = constants?.get(name) ?? null;
    if (value === null || !type) return null;
    return typeof value === "object" && type.meaning.name !== "uuid"
      ? Buffer.from(value).toString()
      : formatValue(value, type.meaning);
  };
  return Object.fromEntries(fields.map((field) => [field.name, textOf(field)]));
}
