import { sql } from "kysely";
import type { Notice } from "../../core/alert.js";
import { after } from "../after.js";
import type { Store } from "../schema.js";

export interface Parcel {
  id: number;
  attempts: number;
  created_at: Date;
  notice: Notice;
}

export interface Delivery {
  attempts: number;
  /** Why the last attempt failed. */
  failure: string | null;
  delivered_at: Date | null;
}

/** Call it in the transaction that records why, so that a notice is neither lost nor made twice. */
export async function postNotices(transaction: Store, notices: Notice[]): Promise<void> {
  if (notices.length === 0) return;
  const rows = notices.map((notice) => ({ key: notice.key, notice: JSON.stringify(notice) }));
  await transaction.insertInto("prunewatch.outbox").values(rows).execute();
}

/** Pages go first. A notice that is refused holds up only the later ones with its key. */
export async function claimNotice(store: Store, leaseSeconds: number): Promise<Parcel | undefined> {
  const { rows } = await sql<Parcel>`
    UPDATE prunewatch.outbox SET available_at = ${after(leaseSeconds)}, attempts = attempts + 1, holds_all = false
    WHERE id = (
      SELECT id FROM prunewatch.outbox AS next
      WHERE delivered_at IS NULL AND available_at <= now()
        AND NOT EXISTS (SELECT FROM prunewatch.outbox WHERE delivered_at IS NULL AND key = next.key AND id < next.id)
        AND NOT EXISTS (SELECT FROM prunewatch.outbox WHERE delivered_at IS NULL AND holds_all AND available_at > now())
      ORDER BY notice->>'severity' <> 'page', id LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id, attempts, created_at, notice`.execute(store);
  return rows[0];
}

export async function markDelivered(store: Store, { id }: Parcel): Promise<void> {
  await store
    .updateTable("prunewatch.outbox")
    .set({ delivered_at: after(0), failure: null })
    .where("id", "=", id)
    .execute();
}

export async function retryLater(
  store: Store,
  { id, attempts }: Parcel,
  { failure, seconds, holdsAll }: { failure: string; seconds: number; holdsAll: boolean },
): Promise<void> {
  await store
    .updateTable("prunewatch.outbox")
    .set({ failure, available_at: after(seconds), holds_all: holdsAll })
    .where("id", "=", id)
    .where("attempts", "=", attempts)
    .execute();
}

export function readDelivery(store: Store, key: string): Promise<Delivery | undefined> {
  return store
    .selectFrom("prunewatch.outbox")
    .select(["attempts", "failure", "delivered_at"])
    .where("key", "=", key)
    .executeTakeFirst();
}
