import type { Retention } from "../../core/retention.js";
import { recordImpacts } from "../incidents/impact.js";
import { ensurePartitions } from "../partitions.js";
import type { Store } from "../schema.js";
import { dropOldestDay } from "./drop-day.js";
import { expireRows } from "./expire-rows.js";
import { tendTables } from "./tend-tables.js";

const HOUR = 3600;

/** One pass over all that expires. It yields between transactions, where the caller may rest or leave off. */
export async function* applyRetention(
  store: Store,
  retention: Retention,
  cooldownSeconds: number,
): AsyncGenerator<void> {
  // So that no batch has to make a partition at midnight.
  await ensurePartitions(store, [Date.now() + 1000 * HOUR]);
  // A collector whose clock is behind may still be adding to a day that has just expired.
  while (await dropOldestDay(store, retention.spansSeconds + HOUR)) yield;
  yield* recordImpacts(store);
  yield* expireRows(store, retention, cooldownSeconds);
  yield* tendTables(store);
}
