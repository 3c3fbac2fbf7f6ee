import { formatNumber } from "../../core/format.js";
import { quoteIdentifier, quoteString } from "../../core/sql/quote.js";
import { Inconclusive } from "../../core/verdict.js";
import { escapeGlob } from "../../metadata/files/glob.js";
import type { DataFile } from "../../metadata/files/table.js";
import { deletedRows } from "../../metadata/tables/deleted-rows.js";
import type { Field, TableSchema } from "../../metadata/tables/schema.js";
import { literalOf, schemaOption, typeOf } from "./table-types.js";

/** They are written into the query, at about ten bytes each. */
const MOST_DELETED_ROWS = 5_000_000;
/** With the file's number, this makes one key of a row's. */
const ROWS_PER_FILE = 2n ** 36n;

/**
 * A SELECT of the live rows in some files of a Delta or Iceberg table, under the table's names and types. It needs no
 * extension, and skips nothing on the word of the table's log.
 */
export async function tableSql(schema: TableSchema, files: DataFile[]): Promise<string> {
  if (files.length === 0) {
    const nulls = schema.fields.map((field) => `CAST(NULL AS ${typeOf(field)}) AS ${quoteIdentifier(field.name)}`);
    return `SELECT ${nulls.join(", ")} WHERE false`;
  }
  // Columns go by their place, since a table's own may be called `file_index`.
  const stored = schema.fields.map((field, place) => ({ ...field, name: `c${place}` }));
  const items = schema.fields.map(
    (field, place) =>
      `${field.isPartition ? partitionOf(field, files) : `c${place}`} AS ${quoteIdentifier(field.name)}`,
  );
  const read = stored.filter(({ isPartition }) => !isPartition);
  // DuckDB 2.0 fails on a filter of `file_index` right below a top-n. A join between the two keeps them apart.
  const guard = read.length < stored.length ? " CROSS JOIN (SELECT true AS one)" : "";
  return `SELECT ${items.join(", ")} FROM ${scanOf(files, read, schema.matchBy)} AS stored${guard}${await withoutDeleted(files)}`;
}

function scanOf(files: DataFile[], fields: Field[], matchBy: TableSchema["matchBy"]): string {
  const paths = files.map(({ path }) => quoteString(escapeGlob(path)));
  const schema = fields.length > 0 ? `, schema = ${schemaOption(fields, matchBy)}` : "";
  return `read_parquet([${paths.join(", ")}], hive_partitioning = false${schema})`;
}

function partitionOf(field: Field, files: DataFile[]): string {
  const values = files.map(({ partition }) => literalOf(partition?.[field.name] ?? null, field));
  return `CAST([${values.join(", ")}] AS ${typeOf(field)}[])[CAST(stored.file_index AS BIGINT) + 1]`;
}

async function withoutDeleted(files: DataFile[]): Promise<string> {
  const lists: string[] = [];
  let total = 0;
  for (const [index, file] of files.entries()) {
    const rows = await deletedRows(file);
    total += rows.length;
    if (total > MOST_DELETED_ROWS) {
      const limit = formatNumber(MOST_DELETED_ROWS);
      throw new Inconclusive("over_budget", `The table's files hold over ${limit} deleted rows. Compact it.`);
    }
    if (rows.length > 0) lists.push(rows.map((row) => BigInt(index) * ROWS_PER_FILE + BigInt(row)).join(","));
  }
  if (total === 0) return "";
  const keys = `SELECT CAST(unnest(string_split('${lists.join(",")}', ',')) AS BIGINT) AS key`;
  const key = `CAST(stored.file_index AS BIGINT) * ${ROWS_PER_FILE} + stored.file_row_number`;
  return ` ANTI JOIN (${keys}) AS deleted ON deleted.key = ${key}`;
}
