import { formatNumber } from "../../core/format.js";
import { remember } from "../../core/remember.js";
import { quoteIdentifier, quoteString } from "../../core/sql/quote.js";
import { Inconclusive } from "../../core/verdict.js";
import type { FileVersion } from "../../metadata/files/file-version.js";
import { escapeGlob } from "../../metadata/files/glob.js";
import type { DataFile } from "../../metadata/files/table.js";
import { deletedRows } from "../../metadata/tables/deleted-rows.js";
import { columnsOf, type Field, type TableSchema } from "../../metadata/tables/schema.js";
import { type StoredLayout, storedLayouts } from "../../metadata/tables/stored-layouts.js";
import { literalOf, schemaOption, typeOf } from "./table-types.js";

/** They are written into the query, at about ten bytes each. */
const MOST_DELETED_ROWS = 5_000_000;
/** With the file's number, this makes one key of a row's. */
const ROWS_PER_FILE = 2n ** 36n;
const FILE = "CAST(stored.file_index AS BIGINT)";

/**
 * A SELECT of the live rows in some files of a Delta or Iceberg table, under the table's names and types. It needs no
 * extension, and skips nothing on the word of the table's log. It opens the files that `filesOpened` gives.
 * `extra` adds items to each scan of some of the files, which is named `stored`.
 */
export async function tableSql(
  schema: TableSchema,
  files: DataFile[],
  extra?: (scanned: DataFile[]) => string[],
): Promise<string> {
  if (files.length === 0) {
    const nulls = schema.fields.map((field) => `CAST(NULL AS ${typeOf(field)}) AS ${quoteIdentifier(field.name)}`);
    return `SELECT ${nulls.join(", ")} WHERE false`;
  }
  const selects: string[] = [];
  for (const layout of await storedLayouts(schema, files))
    selects.push(await selectOf(layout, extra?.(layout.files) ?? []));
  return selects.join(" UNION ALL ");
}

async function selectOf({ schema, files }: StoredLayout, extra: string[]): Promise<string> {
  // Columns go by their place, since a table's own may be called `file_index`.
  const placed = schema.fields.map((field, place) => ({ ...field, name: `c${place}` }));
  const values = schema.fields.map((field, place) =>
    field.isPartition ? partitionOf(field, files) : `stored.c${place}`,
  );
  const items = schema.fields.map(({ name }, place) => `${values[place]} AS ${quoteIdentifier(name)}`);
  const stored = placed.filter(({ isPartition }) => !isPartition);
  const joins = [
    // DuckDB 2.0 fails on a filter of `file_index` right below a top-n. A join between the two keeps them apart.
    ...(stored.length < placed.length ? ["CROSS JOIN (SELECT true AS one)"] : []),
    ...(await withoutPositions(files)),
    ...withoutEqualRows(files, placed, values),
  ];
  return `SELECT ${[...items, ...extra].join(", ")} FROM ${scanOf(files, stored, schema.matchBy)} AS stored ${joins.join(" ")}`;
}

function scanOf(files: FileVersion[], fields: Field[], matchBy: TableSchema["matchBy"]): string {
  const paths = files.map(({ path }) => quoteString(escapeGlob(path)));
  const schema = fields.length > 0 ? `, schema = ${schemaOption(fields, matchBy)}` : "";
  return `read_parquet([${paths.join(", ")}], hive_partitioning = false${schema})`;
}

function partitionOf(field: Field, files: DataFile[]): string {
  const values = files.map(({ partition }) => literalOf(partition?.[field.name] ?? null, field));
  return `CAST([${values.join(", ")}] AS ${typeOf(field)}[])[${FILE} + 1]`;
}

async function withoutPositions(files: DataFile[]): Promise<string[]> {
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
  if (total === 0) return [];
  const keys = `SELECT CAST(unnest(string_split('${lists.join(",")}', ',')) AS BIGINT) AS key`;
  return [`ANTI JOIN (${keys}) AS deleted ON deleted.key = ${FILE} * ${ROWS_PER_FILE} + stored.file_row_number`];
}

/** A join for each set of columns that equality deletes go by. A delete file counts only for the files it applies to. */
function withoutEqualRows(files: DataFile[], fields: Field[], values: string[]): string[] {
  const sets = new Map<string, Map<string, FileVersion>>();
  for (const { file, ids } of files.flatMap(({ deletes }) => deletes?.equalities ?? [])) {
    remember(sets, ids.join(), () => new Map()).set(file.path, file);
  }
  return [...sets].map(([ids, deleteFiles], number) => {
    const alias = `equal${number}`;
    const keys = ids.split(",").map((id) => {
      const [top, ...below] = columnsOf(fields).find(({ field }) => String(field.id) === id)?.ancestry ?? [];
      if (!top) throw new Inconclusive("not_replayable", "Equality deletes on a dropped column are not supported.");
      const members = below.map(({ name }) => `[${quoteString(name)}]`).join("");
      return {
        top,
        test: `${values[fields.indexOf(top)]}${members} IS NOT DISTINCT FROM ${alias}.${top.name}${members}`,
      };
    });
    const places = new Map([...deleteFiles.keys()].map((path, place) => [path, place]));
    const applying = files.map(
      ({ deletes }) => `[${(deletes?.equalities ?? []).flatMap(({ file }) => places.get(file.path) ?? [])}]`,
    );
    const scan = scanOf([...deleteFiles.values()], [...new Set(keys.map(({ top }) => top))], "id");
    const applies = `list_contains(CAST([${applying}] AS BIGINT[][])[${FILE} + 1], CAST(${alias}.file_index AS BIGINT))`;
    return `ANTI JOIN ${scan} AS ${alias} ON ${[...keys.map(({ test }) => test), applies].join(" AND ")}`;
  });
}
