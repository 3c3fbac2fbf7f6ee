import { type RawBuilder, sql } from "kysely";
import { after } from "./after.js";
import type { Store } from "./schema.js";

/** In seconds. Each is summed from the one before it, and the first from the spans. */
const WIDTHS = [300, 3600, 86_400];
/** A histogram has one entry for all values within this ratio, and gives the largest of them. */
const RESOLUTION = 1.04;

const VERSION = sql`source, table_name, engine, cache_policy, layout_version`;
const AMOUNTS = `spans matches mismatches inconclusive verified runs unfiltered
  bytes wasted_bytes rows_scanned rows_kept groups_considered groups_read`.split(/\s+/);

/**
 * Sums the period that has been out of date longest. It waits `settleSeconds` after the period's end and after its first
 * change, so that late verdicts are summed together. False if none is due, or another process is at it.
 */
export function rollUpPeriod(store: Store, settleSeconds: number): Promise<boolean> {
  return store.transaction().execute(async (transaction) => {
    const { rows: locks } = await sql<{ held: boolean }>`
      SELECT pg_try_advisory_xact_lock(hashtext('prunewatch.rollups')) AS held, set_config('jit', 'off', true)`.execute(
      transaction,
    );
    if (!locks[0]?.held) return false;
    // Every batch of spans leaves a mark, and one for each period is enough.
    await sql`
      DELETE FROM prunewatch.stale_periods
      WHERE id NOT IN (SELECT min(id) FROM prunewatch.stale_periods GROUP BY width, time)`.execute(transaction);
    // The marks go first. Whatever commits after that leaves a new one, even if the sums below miss it.
    const { rows } = await sql<{ width: number; time: Date }>`
      DELETE FROM prunewatch.stale_periods WHERE (width, time) = (
        SELECT width, time FROM prunewatch.stale_periods AS due
        WHERE greatest(marked_at, time + make_interval(secs => width)) <= ${after(-settleSeconds)}
        ORDER BY id LIMIT 1)
      RETURNING width, time`.execute(transaction);
    if (rows[0]) await sumPeriod(transaction, rows[0].width, rows[0].time);
    return rows.length > 0;
  });
}

async function sumPeriod(transaction: Store, width: number, time: Date): Promise<void> {
  const [narrower, wider] = [WIDTHS[WIDTHS.indexOf(width) - 1], WIDTHS[WIDTHS.indexOf(width) + 1]];
  const within = sql`time >= ${time} AND time < ${new Date(+time + 1000 * width)}`;
  const replace = (name: string, columns: RawBuilder<unknown>, groups: RawBuilder<unknown>): Promise<unknown> => {
    const [rolled, spans] = [sql.table(`prunewatch.rolled_${name}`), sql.table(`prunewatch.span_${name}`)];
    const parts = narrower ? sql`${rolled} WHERE width = ${narrower} AND` : sql`${spans} WHERE`;
    return sql`
      WITH old AS (DELETE FROM ${rolled} WHERE width = ${width} AND time = ${time})
      INSERT INTO ${rolled} SELECT ${width}, ${time}, ${VERSION}, ${columns} FROM ${parts} ${within}
      GROUP BY ${VERSION}, ${groups}`.execute(transaction);
  };
  const shape = sql`query_hash, coverage, unchecked_reason`;
  await replace(
    "totals",
    sql`${shape}, min(first_at), ${sql.join(AMOUNTS.map((name) => sql`sum(${sql.ref(name)})`))}`,
    shape,
  );
  await replace(
    "histograms",
    sql`counter, max(value), sum(runs)`,
    sql`counter, floor(ln(value::float8 + 1) / ${Math.log(RESOLUTION)})`,
  );
  if (wider === undefined) return;
  const start = new Date(Math.floor(+time / (1000 * wider)) * 1000 * wider);
  await sql`INSERT INTO prunewatch.stale_periods (width, time) VALUES (${wider}, ${start})`.execute(transaction);
}
