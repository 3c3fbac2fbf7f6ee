import { sql } from "kysely";
import { codeOf } from "../../core/errors.js";
import { after } from "../after.js";
import { PARTITIONS } from "../partitions.js";
import { ROLLED_TABLES, withSums } from "../rollups.js";
import type { Store } from "../schema.js";

/** Ingest queues behind the wait for the lock. It is below `deadlock_timeout`, so that it is always this side that yields. */
const LOCK_TIMEOUT = "500ms";
const LOCK_NOT_AVAILABLE = "55P03";

class Postponed extends Error {}

/**
 * Drops the oldest day of spans if all of it is older than `seconds`, and seals its sums. False if there is none, if its
 * sums are out of date, or if the spans are in use for too long.
 */
export function dropOldestDay(store: Store, seconds: number): Promise<boolean> {
  return withSums(store, async (transaction) => {
    const { rows } = await sql<{ name: string; until: Date }>`
      SELECT name, day + interval '24 hours' AS until FROM ${PARTITIONS}
      WHERE day + interval '24 hours' <= ${after(-seconds)} ORDER BY day LIMIT 1`.execute(transaction);
    if (!rows[0]) return false;
    const { name, until } = rows[0];
    const day = sql`time >= ${until}::timestamptz - interval '24 hours' AND time < ${until}`;
    const isStale = async (): Promise<boolean> =>
      (await sql`SELECT FROM prunewatch.stale_periods WHERE ${day} LIMIT 1`.execute(transaction)).rows.length > 0;
    if (await isStale()) return false;

    // Should a span of this day still come, its hour will be the sealed sums and those of the new spans alone.
    for (const table of ROLLED_TABLES.map((rolled) => sql.table(rolled))) {
      await sql`DELETE FROM ${table} WHERE width IN (60, 300) AND ${day}`.execute(transaction);
      await sql`UPDATE ${table} SET sealed = true WHERE width = 3600 AND ${day} AND NOT sealed`.execute(transaction);
    }
    await sql`SELECT set_config('lock_timeout', ${LOCK_TIMEOUT}, true)`.execute(transaction);
    await sql`DROP TABLE ${sql.id("prunewatch", name)}`.execute(transaction);
    // Only now is it certain that nobody is adding to the day.
    if (await isStale()) throw new Postponed();
    return true;
  }).catch((error: unknown) => {
    if (error instanceof Postponed || codeOf(error) === LOCK_NOT_AVAILABLE) return false;
    throw error;
  });
}
