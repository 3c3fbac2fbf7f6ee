import type { DuckDBConnection, DuckDBType } from "@duckdb/node-api";
import { ContentTally, merge } from "../../../core/checksum/content.js";
import { quoteString } from "../../../core/sql/quote.js";
import { escapeGlob } from "../../../metadata/files/glob.js";
import type { ColumnTypes, FileContent, PartitionedFile, Placement } from "../../content-reader.js";
import type { Predicate } from "./conditions.js";
import { NamedRows, namedColumns } from "./named-rows.js";
import { constantColumn } from "./partition-values.js";

export interface Relation {
  sql: string;
  /** By lower-case name. */
  columns: [string, DuckDBType][];
  spellings: string[];
}

async function relationOf(connection: DuckDBConnection, sql: string): Promise<Relation> {
  const statement = await connection.prepare(sql);
  const columns = Array.from({ length: statement.columnCount }, (_, index): [string, DuckDBType] => [
    statement.columnName(index).toLowerCase(),
    statement.columnType(index),
  ]);
  const spellings = columns.flatMap(([, type], index) => spellingsOf(statement.columnName(index), type));
  statement.destroySync();
  return { sql, columns, spellings };
}

function spellingsOf(name: string, type: DuckDBType): string[] {
  if ("valueType" in type) return spellingsOf(name, type.valueType);
  if (!("entryNames" in type)) return [name];
  return [name, ...type.entryTypes.flatMap((inner, index) => spellingsOf(`${name}.${type.entryNames[index]}`, inner))];
}

/** A file's rows as rows of its table: with its partition's values, and NULL for any `wanted` column that it lacks. */
export async function rowsOf(
  connection: DuckDBConnection,
  { file, values }: PartitionedFile,
  types: ColumnTypes,
  wanted: string[] = [],
): Promise<Relation & { lacks: string[] }> {
  const scan = file.entry
    ? `FROM (${await (await import("../table-sql.js")).tableSql(file.entry.schema, [file])})`
    : `FROM read_parquet(${quoteString(escapeGlob(file.path))}, hive_partitioning = false)`;
  const stored = await relationOf(connection, scan);
  const names = new Set(stored.columns.map(([name]) => name));
  const lacks = wanted.filter((name) => !names.has(name) && !Object.hasOwn(values, name));
  // A table's log names all its columns. Any other partition value is derived from them.
  const constants = [...Object.keys(file.entry ? {} : values).filter((name) => !names.has(name)), ...lacks].map(
    (name) => constantColumn(name, lacks.includes(name) ? null : (values[name] ?? null), types),
  );
  const whole =
    constants.length > 0 ? await relationOf(connection, `SELECT *, ${constants.join(", ")} ${scan}`) : stored;
  return { ...whole, spellings: stored.spellings, lacks };
}

export async function readFile(
  connection: DuckDBConnection,
  file: PartitionedFile & { placement: Placement },
  types: ColumnTypes,
  predicate: Predicate | undefined,
): Promise<FileContent> {
  const isAsked = predicate && file.placement === "mixed";
  const { sql, columns, spellings, lacks } = await rowsOf(connection, file, types, isAsked ? predicate.columns : []);
  const all = namedColumns(columns);
  const unnamed = all.filter(({ name }) => !predicate?.columns.includes(name));
  const [inside, outside, rest] = [new ContentTally(), new ContentTally(), new ContentTally()];

  const result = await connection.stream(isAsked ? `SELECT *, (${predicate.sql}) IS TRUE FROM (${sql})` : sql);
  try {
    for await (const chunk of result) {
      const values = chunk.getColumns();
      const rows = Array.from({ length: chunk.rowCount }, (_, row) => row);
      const answers = values[columns.length] ?? rows.map(() => file.placement === "inside");
      const side = (isInside: boolean): NamedRows =>
        new NamedRows(
          values,
          all,
          rows.filter((row) => answers[row] === isInside),
        );
      inside.add(side(true));
      outside.add(side(false));
      if (predicate && unnamed.length > 0) rest.add(new NamedRows(values, unnamed, rows));
    }
  } finally {
    result.closeSync();
  }
  return {
    columns: Object.fromEntries(
      columns.flatMap(([name, type]) => (lacks.includes(name) ? [] : [[name, String(type)]])),
    ),
    spellings,
    all: merge([inside.content, outside.content]),
    ...(predicate && { outside: outside.content, rest: rest.content }),
  };
}
