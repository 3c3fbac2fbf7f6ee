import { basename, join } from "node:path";
import type { Ordering } from "../../../core/advice.js";
import type { Source } from "../../../core/source.js";
import { quoteIdentifier, quoteString } from "../../../core/sql/quote.js";
import { statIfPresent } from "../../../metadata/files/file-version.js";
import { baseOf } from "../../../metadata/files/given-path.js";
import { escapeGlob, glob } from "../../../metadata/files/glob.js";
import type { OnDisk } from "../../../metadata/files/local-copies.js";
import { childOf, isObject, parentOf } from "../../../metadata/files/location.js";
import { isUnder } from "../../../metadata/files/source-files.js";
import type { DataFile } from "../../../metadata/files/table.js";
import type { Footers } from "../../../metadata/layout/footers.js";
import { CODECS } from "../../../metadata/parquet/decoding/codecs.js";
import type { Field } from "../../../metadata/tables/schema.js";
import { eachFile, tableScan } from "../layout/table-scan.js";
import { tableSql } from "../table-sql.js";
import { typeOf } from "../table-types.js";
import type { Original } from "./statement.js";

const WRITTEN_BY_DUCKDB = new Set(["UNCOMPRESSED", "SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4_RAW"]);

/** How to read all of a table so that a copy has the same columns, folders and compression. */
export async function originalOf(footers: Footers, path: string, onDisk: OnDisk = (file) => file): Promise<Original> {
  const { schema, files } = footers.table;
  const [[commonest = 0] = []] = [...footers.bytesByCodec].sort(([, a], [, b]) => b - a);
  const codec = CODECS[commonest] ?? "";
  const compression = (WRITTEN_BY_DUCKDB.has(codec) ? codec : "SNAPPY").toLowerCase();
  if (!schema) return { ...ofBareFiles(footers, path, files.map(onDisk)), compression };
  const partitionColumns = partitionFieldsOf(footers).map(({ name }) => name);
  const rows = `SELECT * FROM (${await tableSql(schema, files.map(onDisk))})`;
  return { rows, partitionColumns, holdsPartitionColumns: false, compression };
}

/** A SELECT that gives a copy of a Delta or Iceberg table that table's columns, which its folders' names would not. */
export function viewOfCopy(footers: Footers, pattern: string): string | undefined {
  const columns = footers.table.schema?.fields.map(({ name }) => quoteIdentifier(name));
  const types = partitionFieldsOf(footers).map((field) => `${quoteString(field.name)}: ${quoteString(typeOf(field))}`);
  const hive = types.length > 0 ? `, hive_partitioning = true, hive_types = {${types.join(", ")}}` : "";
  return columns && `SELECT ${columns.join(", ")} FROM read_parquet(${quoteString(pattern)}${hive})`;
}

/** Iceberg's other partitions, such as days of a timestamp, are no columns. */
function partitionFieldsOf({ table, partitionColumns }: Footers): Field[] {
  return table.schema?.fields.filter(({ name }) => partitionColumns.includes(name)) ?? [];
}

function ofBareFiles(footers: Footers, path: string, files: DataFile[]): Omit<Original, "compression"> {
  const { partitionColumns, table } = footers;
  const isHeld = (name: string): boolean => footers.columnsNamed(name).length > 0;
  const holdsPartitionColumns = partitionColumns.length > 0 && partitionColumns.every(isHeld);
  const readsFolders = partitionColumns.length > 0 && !holdsPartitionColumns;
  // As text, a value names the same folder in the copy.
  const options = readsFolders
    ? ["hive_partitioning = true", "hive_types_autocast = false"]
    : ["hive_partitioning = false"];
  // DuckDB makes a column of every name=value folder in a path, even one far above the table.
  const strays = [...table.root.matchAll(/([^/=]+)=[^/]*/g)]
    .map(([, name = ""]) => name)
    .filter((name) => readsFolders && !partitionColumns.includes(name) && !isHeld(name));
  const columns = strays.length > 0 ? `* EXCLUDE (${strays.map(quoteIdentifier).join(", ")})` : "*";
  return {
    rows: `SELECT ${columns} FROM ${tableScan(footers, patternsOf(footers, path, files), options)}`,
    partitionColumns,
    holdsPartitionColumns,
  };
}

/** A glob if there is one that finds the table's files and no others. */
function patternsOf(footers: Footers, path: string, files: DataFile[]): string[] {
  if (isObject(path)) return eachFile(files);
  const paths = new Set(footers.table.files.map((file) => file.path));
  const below = (name: string): string => join(escapeGlob(footers.table.root), "**", name);
  const fits = (pattern: string): boolean => {
    const found = glob(pattern);
    return found.length === paths.size && found.every((file) => paths.has(file.path));
  };
  const pattern = (paths.has(path) ? [] : [path, below("*.parquet"), below("*")]).find(fits);
  return pattern ? [pattern] : eachFile(files);
}

/** A folder that does not exist yet, near the table and inside none of the source's tables. */
export function targetFor(source: Source, table: string, root: string, { kind, columns }: Ordering): string {
  const taken = Object.values(source.tables).map(({ path }) => baseOf(path));
  let parent = root;
  for (
    let above = parentOf(parent);
    above && (isUnder(parent, taken) || basename(parent).includes("="));
    above = parentOf(above)
  ) {
    parent = above;
  }
  const words = [table, { kept: "regrouped", sort: "by", z_order: "z" }[kind], ...columns];
  const name = words.map((word) => word.replace(/\W+/g, "_").slice(0, 40)).join("-");
  for (let attempt = 1; ; attempt++) {
    const target = childOf(parent, attempt === 1 ? name : `${name}-${attempt}`);
    if (!statIfPresent(target)) return target;
  }
}
