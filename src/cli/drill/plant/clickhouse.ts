import { randomBytes } from "node:crypto";
import type { Source } from "../../../core/source.js";
import { Inconclusive } from "../../../core/verdict.js";
import { Server } from "../../../engines/clickhouse/server.js";
import type { Planted, Trial } from "./planter.js";

/** A scratch table in the source's database. Its column gets another time zone, which leaves its index stale. */
export async function plant(_folder: string, source: Source): Promise<Planted> {
  const table = `prunewatch_drill_${randomBytes(6).toString("hex")}`;
  const server = new Server(source);
  const run = (text: string): Promise<unknown[]> => server.rows({ text });
  const remove = async (): Promise<void> => {
    await run(`DROP TABLE IF EXISTS ${table} SYNC`).finally(() => server.close());
  };
  const lost: Trial = { fault: "a stale skip index", sql: `SELECT n FROM ${table} WHERE toHour(at) = 10`, rows: 32 };
  try {
    await run(`CREATE TABLE ${table} (n UInt32, at DateTime('UTC'), INDEX hours toHour(at) TYPE minmax GRANULARITY 1)
      ENGINE = MergeTree ORDER BY n SETTINGS index_granularity = 4, min_bytes_for_wide_part = 0`);
    await run(`INSERT INTO ${table} SELECT number, toDateTime('2024-01-01 01:00:00', 'UTC') + number FROM numbers(32)`);
    await run(`ALTER TABLE ${table} MODIFY COLUMN at DateTime('Asia/Tokyo')`);
    if ((await run(lost.sql)).length === lost.rows)
      throw new Inconclusive("refused", "This version rebuilds the index.");
  } catch (error) {
    await remove().catch(() => {});
    throw error;
  }
  return { source, trials: [{ sql: `SELECT n FROM ${table} WHERE n = 20`, rows: 1 }, lost], remove };
}
