import { sql } from "kysely";
import type { Store } from "./schema.js";

const DETAIL = "More samples were waiting than budget.backlog allows, so this one was dropped without a rerun.";
/** For one transaction. */
const MOST_AT_ONCE = 5000;

/** By source, from the running totals, so that a look costs nothing. */
export function readBacklogs(store: Store): Promise<{ source: string; samples: number }[]> {
  return store
    .selectFrom("prunewatch.totals")
    .select(["source", sql<number>`sum(amount)::bigint`.as("samples")])
    .where("name", "=", "queued")
    .groupBy("source")
    .execute();
}

/**
 * Gives the verdict `shed` to samples that have more than `limit` before them in line, and erases their replay text.
 * It goes by their place and not by a count, so reconcilers that shed at once do not shed too much. Gives their number.
 */
export async function shedSamples(store: Store, source: string, limit: number): Promise<number> {
  const { numAffectedRows } = await sql`
    WITH shed AS (
      DELETE FROM prunewatch.queue WHERE sample_id = ANY (ARRAY(
        SELECT sample_id FROM prunewatch.queue
        WHERE source = ${source} AND available_at <= now() AND (urgent, sample_id) <= (
          SELECT urgent, sample_id FROM prunewatch.queue WHERE source = ${source}
          ORDER BY urgent DESC, sample_id DESC OFFSET ${limit} LIMIT 1)
        ORDER BY urgent, sample_id LIMIT ${MOST_AT_ONCE} FOR UPDATE SKIP LOCKED))
      RETURNING sample_id
    ), erased AS (
      DELETE FROM prunewatch_private.replays WHERE sample_id = ANY (ARRAY(SELECT sample_id FROM shed))
    )
    INSERT INTO prunewatch.verdicts (sample_id, verdict, reason, detail, tolerance, settings)
    SELECT sample_id, 'inconclusive', 'shed', ${DETAIL}, false, '{}' FROM shed`.execute(store);
  return Number(numAffectedRows);
}
