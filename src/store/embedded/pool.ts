import { join } from "node:path";
import type { PGlite } from "@electric-sql/pglite";
import type { PostgresPool, PostgresPoolClient } from "kysely";
import { Mutex } from "../../core/mutex.js";
import { isCopy } from "../binary-copy.js";
import { openDurablePglite } from "./durable-pglite.js";
import { lockFolder } from "./lock.js";

const UPKEEP_INTERVAL_MS = 60_000;
// PGlite has no background processes. Without these its log grows for ever, and the queue fills with dead rows.
const UPKEEP = [
  "VACUUM (ANALYZE) prunewatch.queue, prunewatch.firsts",
  "VACUUM (ANALYZE) prunewatch.totals, prunewatch.activity, prunewatch.trends, prunewatch.outbox",
  "VACUUM prunewatch.stale_periods",
  "CHECKPOINT",
];

/** PGlite as a pool of one connection, which is all that Kysely's Postgres dialect asks for. */
export async function openEmbeddedPool(folder: string): Promise<PostgresPool> {
  const unlock = lockFolder(folder);
  const pglite = await openDurablePglite(join(folder, "postgres")).catch((error: unknown) => {
    unlock();
    throw error;
  });
  const turns = new Mutex();
  const upkeep = async (): Promise<void> => {
    // Whatever fails here, such as a full disk, also fails the next commit, where it is reported.
    for (const statement of UPKEEP) await turns.run(() => pglite.exec(statement)).catch(() => {});
  };
  const timer = setInterval(upkeep, UPKEEP_INTERVAL_MS).unref();
  return {
    connect: async () => clientOf(pglite, await turns.acquire()),
    async end() {
      clearInterval(timer);
      await turns.run(() => pglite.close()).finally(unlock);
    },
  };
}

function clientOf(pglite: PGlite, release: () => void): PostgresPoolClient {
  const query = async (sql: string, parameters: unknown[]): Promise<object> => {
    const { rows, affectedRows } = isCopy(sql)
      ? await pglite.query(sql.replace("STDIN", "'/dev/blob'"), [], { blob: new Blob(parameters as Buffer[]) })
      : await pglite.query(sql, parameters);
    return { rows, rowCount: affectedRows ?? 0, command: "UPDATE" };
  };
  return { query: query as PostgresPoolClient["query"], release };
}
