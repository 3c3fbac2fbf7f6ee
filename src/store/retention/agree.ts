import { sql } from "kysely";
import type { Retention } from "../../core/retention.js";
import { after } from "../after.js";
import type { Store } from "../schema.js";

const GRACE_SECONDS = 86_400;

/**
 * States this reconciler's retention, and gives the longest that is in force. One stays in force for a day after a
 * reconciler with another has found it unconfirmed, so a stray or mistyped configuration deletes nothing at once.
 */
export function agreeOnRetention(store: Store, { spansSeconds, rollupsSeconds }: Retention): Promise<Retention> {
  return store.transaction().execute(async (transaction) => {
    await sql`LOCK prunewatch.retentions IN EXCLUSIVE MODE`.execute(transaction);
    await sql`
      DELETE FROM prunewatch.retentions WHERE doubted_at <= ${after(-GRACE_SECONDS)}
        OR (spans_seconds, rollups_seconds) = (${spansSeconds}, ${rollupsSeconds})`.execute(transaction);
    await sql`UPDATE prunewatch.retentions SET doubted_at = now() WHERE doubted_at IS NULL`.execute(transaction);
    await sql`INSERT INTO prunewatch.retentions VALUES (${spansSeconds}, ${rollupsSeconds})`.execute(transaction);
    const { rows } = await sql<Retention>`
      SELECT max(spans_seconds) AS "spansSeconds", max(rollups_seconds) AS "rollupsSeconds"
      FROM prunewatch.retentions`.execute(transaction);
    return rows[0] as Retention;
  });
}
