import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";

/** Writes `rows` events in Hive partitions, sorted by id, and gives an instance with the view `events` over them. */
export async function eventsTable(
  folder: string,
  rows: number,
  partitions = 10,
): Promise<{ instance: DuckDBInstance; files: string }> {
  const instance = await DuckDBInstance.create();
  const connection: DuckDBConnection = await instance.connect();
  const files = join(folder, "*", "*.parquet");
  await connection.run(`
    COPY (
      SELECT range AS id, range * ${partitions} // ${rows} AS part, TIMESTAMP '2027-01-01' + to_seconds(range) AS seen_at,
        (hash(range) % 1000)::INT AS tenant, 'user-' || hash(range, 1) % 100000 AS name, hash(range, 2) % 100000 / 100 AS amount
      FROM range(${rows})
    ) TO '${folder}' (FORMAT parquet, PARTITION_BY part, ROW_GROUP_SIZE ${Math.min(rows / 40, 122_880)});
    CREATE VIEW events AS FROM read_parquet('${files}')`);
  connection.closeSync();
  return { instance, files };
}
