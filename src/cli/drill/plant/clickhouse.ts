import type { Source } from "../../../core/source.js";
import { Server } from "../../../engines/clickhouse/server.js";
import type { Planted } from "./planter.js";
import { plantInScratchTable } from "./scratch-table.js";

/** A scratch table in the source's database. Its column gets another time zone, which leaves its index stale. */
export function plant(_folder: string, source: Source): Promise<Planted> {
  const run = (text: string): Promise<unknown[]> => {
    const server = new Server(source);
    return server.rows({ text }).finally(() => server.close());
  };
  return plantInScratchTable(source, run, (table) => ({
    table,
    statements: [
      `CREATE TABLE ${table} (n UInt32, at DateTime('UTC'), INDEX hours toHour(at) TYPE minmax GRANULARITY 1)
        ENGINE = MergeTree ORDER BY n SETTINGS index_granularity = 4, min_bytes_for_wide_part = 0`,
      `INSERT INTO ${table} SELECT number, toDateTime('2024-01-01 01:00:00', 'UTC') + number FROM numbers(32)`,
      `ALTER TABLE ${table} MODIFY COLUMN at DateTime('Asia/Tokyo')`,
    ],
    lost: { fault: "a stale skip index", sql: `SELECT n FROM ${table} WHERE toHour(at) = 10`, rows: 32 },
  }));
}
