import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { DISABLED_OPTIMIZERS } from "../../dist/engines/duckdb/switches.js";
import type { Contender } from "./contender.js";

/** Both sides open the file each time, since holding it would lock the application out. */
export async function duckdbFile(scratch: string): Promise<Contender> {
  const database = join(scratch, "events.duckdb");
  const run = async (statements: string[], options = {}): Promise<void> => {
    const instance = await DuckDBInstance.create(database, options);
    const connection = await instance.connect();
    for (const statement of statements) (await connection.runAndReadAll(statement)).getRows();
    connection.closeSync();
    instance.closeSync();
  };
  await run(["CREATE TABLE events AS SELECT range AS id, hash(range) % 100 AS tenant FROM range(100000000)"]);
  const sql = "SELECT id, tenant FROM events WHERE id BETWEEN 2000000 AND 2000999";
  const both = [sql, `SET disabled_optimizers = '${DISABLED_OPTIMIZERS.reference}'`, sql];
  return {
    source: { engine: "duckdb", database },
    sql,
    bare: () => run(both, { access_mode: "READ_ONLY", threads: "1" }),
    stop() {},
  };
}
