import { sql } from "kysely";
import { remember } from "../core/remember.js";
import type { Store } from "./schema.js";

const DAY_MS = 86_400_000;
/** Another process may drop a partition, so what is known of them is trusted only this long. */
const TRUSTED_MS = 5000;

/** To follow FROM: the `name` of each partition of the spans, and the `day` that it starts at. */
export const PARTITIONS = sql`(
  SELECT relname AS name, to_date(relname, '"spans_"YYYYMMDD')::timestamp AT TIME ZONE 'UTC' AS day
  FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = 'prunewatch.spans'::regclass) AS partitions`;

const known = new WeakMap<Store, { since: number; days: Map<number, Promise<unknown>> }>();

/**
 * Makes the partitions that spans of these times, in milliseconds, belong in. Call it before the transaction that
 * writes them, and not within it.
 */
export async function ensurePartitions(store: Store, times: Iterable<number>): Promise<void> {
  const wanted = new Set<number>();
  for (const time of times) wanted.add(Math.floor(time / DAY_MS));
  const days = daysKnownTo(store);
  for (const day of wanted) {
    await remember(days, day, () =>
      sql`SELECT prunewatch.add_partition(${new Date(day * DAY_MS)})`.execute(store).catch((error: unknown) => {
        days.delete(day);
        throw error;
      }),
    );
  }
}

function daysKnownTo(store: Store): Map<number, Promise<unknown>> {
  const now = performance.now();
  const last = known.get(store);
  const current = last && now - last.since < TRUSTED_MS ? last : { since: now, days: new Map() };
  known.set(store, current);
  return current.days;
}
