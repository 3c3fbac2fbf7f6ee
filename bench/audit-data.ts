import { copyFileSync, linkSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { parquetWriteBuffer } from "hyparquet-writer";

export const ROWS_PER_FILE = 1_000_000;

/** A table of orders: two sorted columns, numbers at random with a tenth of them null, and strings of both sorts. */
const ORDERS = `
  SELECT i AS id,
         TIMESTAMP '2026-01-01' + to_microseconds(i * 1000000 + (hash(i, 1) % 1000000)::BIGINT) AS placed_at,
         (hash(i, 2) % 100000)::INTEGER AS customer,
         CASE WHEN hash(i, 3) % 10 > 0 THEN (hash(i, 4) % 100000) / 100 END AS amount,
         ['new', 'paid', 'shipped', 'returned'][1 + (hash(i, 5) % 4)::INTEGER] AS status,
         'sku-' || hash(i, 6) % 5000 AS product
  FROM range($rows) AS t(i)`;

/** Writes the orders with DuckDB, in row groups of 122,880 rows and by default with Snappy. */
export async function writeOrders(path: string, rows: number, options: string): Promise<string> {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  await connection.run(`COPY (${ORDERS}) TO '${path.replaceAll("'", "''")}' (FORMAT parquet, ${options})`, { rows });
  connection.closeSync();
  instance.closeSync();
  return path;
}

/** DuckDB writes no page index, so the same rows go through hyparquet-writer. */
export async function writeWithPageIndex(from: string, path: string): Promise<string> {
  const rows = await parquetReadObjects({ file: await asyncBufferFromFile(from) });
  const columnData = Object.keys(rows[0] ?? {}).map((name) => ({
    name,
    data: rows.map((row) => row[name]),
    columnIndex: true,
  }));
  writeFileSync(path, new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 122_880, pageSize: 2 ** 16 })));
  return path;
}

/** A folder that holds one file many times. Links save disk space where caches play no part. */
export function tableOf(file: string, folder: string, count: number, how: "copy" | "link" = "copy"): string {
  mkdirSync(folder);
  for (let part = 0; part < count; part++) {
    (how === "copy" ? copyFileSync : linkSync)(file, join(folder, `part-${part}.parquet`));
  }
  return folder;
}
