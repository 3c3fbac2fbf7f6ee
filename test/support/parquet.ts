import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { ByteWriter, ParquetWriter, schemaFromColumnData } from "hyparquet-writer";
import { save } from "./save.js";

/** Takes hyparquet-writer's options. `lie(statistics, column, group)` may change what the footer claims. */
export function writeColumns(path, columnData, { lie, schema, rowGroupSize, pageSize, ...options } = {}) {
  const writer = new ByteWriter();
  const file = new ParquetWriter({ writer, schema: schema ?? schemaFromColumnData({ columnData }), ...options });
  file.write({ columnData, rowGroupSize, pageSize });
  for (const [group, { columns: chunks }] of file.row_groups.entries()) {
    for (const { meta_data } of chunks) lie?.(meta_data.statistics, meta_data.path_in_schema[0], group);
  }
  file.finish();
  return save(path, writer.getBytes());
}

/** `columns` maps a name to `[type, values]`. */
export function writeTable(path, columns, rowGroupSize, lie?) {
  const columnData = Object.entries(columns).map(([name, [type, data]]) => ({ name, type, data }));
  return writeColumns(path, columnData, { rowGroupSize, lie });
}

let connection: Promise<DuckDBConnection> | undefined;

export async function duckdb(sql) {
  connection ??= import("@duckdb/node-api").then(({ DuckDBConnection }) => DuckDBConnection.create());
  return (await (await connection).runAndReadAll(sql)).getRowsJS();
}

export async function writeQuery(path, query, options = "") {
  mkdirSync(dirname(path), { recursive: true });
  await duckdb(`COPY (${query}) TO '${path}' (FORMAT parquet${options && `, ${options}`})`);
  return path;
}

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** 400 rows in 4 groups. `v` is 10 times `id`, `k` has 5 values, and `x` sums with rounding. */
export function writeNumbers(path, lie?) {
  const columns = {
    id: ["INT32", times(400, (id) => id)],
    v: ["INT32", times(400, (id) => 10 * id)],
    k: ["INT32", times(400, (id) => id % 5)],
    x: ["DOUBLE", times(400, (id) => Math.sqrt(id + 2))],
    s: ["STRING", times(400, (id) => `name-${id}`)],
  };
  return writeTable(path, columns, 100, lie);
}

/** In `writeNumbers`, hides the row with `v = 1000`. */
export function raiseMinimum(statistics, column, group) {
  if (column === "v" && group === 1) statistics.min_value = 1010;
}

/** Replaces a 32-bit bound in the footer of a file that another program wrote. The file keeps its size. */
export function narrowFooter(path, bound, lie) {
  const bytes = readFileSync(path);
  const footer = bytes.subarray(-8 - bytes.readUInt32LE(bytes.length - 8));
  const withLength = Buffer.from([4, ...Buffer.from(Int32Array.of(bound).buffer)]);
  if (!footer.includes(withLength)) throw new Error(`${path} has no bound ${bound}.`);
  for (let at = footer.indexOf(withLength); at >= 0; at = footer.indexOf(withLength)) footer.writeInt32LE(lie, at + 1);
  writeFileSync(path, bytes);
}
