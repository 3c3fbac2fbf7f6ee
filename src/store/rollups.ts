import { type RawBuilder, sql } from "kysely";
import { after } from "./after.js";
import type { Store } from "./schema.js";

/** In seconds. Each is summed from the one before it, and the first from the spans. */
const WIDTHS = [60, 300, 3600, 86_400];

export const ROLLED_TABLES = ["shapes", "totals", "histograms"].map((name) => `prunewatch.rolled_${name}`);

/** The arguments that make `totals` or `shapes` read all that there is. */
export const ALL_TIME = sql`'epoch', '3000-01-01'`;

/** False once a minute has been out of date for an hour, as when no reconciler has run. */
export const SUMS_KEEP_UP = sql`NOT EXISTS (
  SELECT FROM prunewatch.stale_periods WHERE width = 60 AND marked_at < ${after(-3600)})`;

/** To follow FROM: the rows of `table`, which has `started_at`, from the minutes that hold spans not yet summed. */
export const inUnsummedMinutes = (table: string): RawBuilder<unknown> => sql`
  (SELECT DISTINCT time FROM prunewatch.stale_periods WHERE spans > 0) AS minutes, LATERAL (
    SELECT * FROM ${sql.table(table)} WHERE started_at >= time AND started_at < time + interval '1 minute' OFFSET 0) AS recent`;

const VERSION = sql`source, table_name, engine, cache_policy, layout_version`;
const STATE = sql`${VERSION}, coverage, unchecked_reason, inconclusive_reason`;
const SHAPE = sql`query_hash, service, exposed_to`;
const AMOUNTS = `spans failures matches mismatches inconclusive verified runs unfiltered
  bytes wasted_bytes rows_scanned rows_kept groups_considered groups_read`.split(/\s+/);
const SUMS = sql`min(first_at), max(last_at), ${sql.join(AMOUNTS.map((name) => sql`sum(${sql.ref(name)})`))}`;

const LOCK = sql`hashtext('prunewatch.rollups')`;

/** Waits for the sums that are being made, and holds off the next until `change` has been committed. */
export function betweenSums(store: Store, change: RawBuilder<unknown>): Promise<void> {
  return store.transaction().execute(async (transaction) => {
    await sql`SELECT pg_advisory_xact_lock(${LOCK})`.execute(transaction);
    await change.execute(transaction);
  });
}

/** Runs `work` in a transaction that alone may change the sums. False if another is at it. */
export function withSums(store: Store, work: (transaction: Store) => Promise<boolean>): Promise<boolean> {
  return store.transaction().execute(async (transaction) => {
    const { rows } = await sql<{ held: boolean }>`
      SELECT pg_try_advisory_xact_lock(${LOCK}) AS held, set_config('jit', 'off', true),
        set_config('work_mem', '64MB', true), set_config('random_page_cost', '1.1', true)`.execute(transaction);
    return rows[0]?.held === true && work(transaction);
  });
}

/**
 * Sums the period that has been out of date longest. It waits `settleSeconds` after the period's end and after its first
 * change, so that late verdicts are summed together. False if none is due, or another process is at it.
 */
export function rollUpPeriod(store: Store, settleSeconds: number): Promise<boolean> {
  return withSums(store, async (transaction) => {
    const { rows } = await sql<{ width: number; time: Date }>`
      SELECT width, time FROM prunewatch.stale_periods
      WHERE greatest(marked_at, time + make_interval(secs => width)) <= ${after(-settleSeconds)}
      ORDER BY marked_at, width, time LIMIT 1`.execute(transaction);
    if (rows[0]) await sumPeriod(transaction, rows[0].width, rows[0].time);
    return rows.length > 0;
  });
}

/** Every batch of spans leaves marks, and every reader goes through them all. */
export function mergeMarks(store: Store): Promise<boolean> {
  const key = sql`width, time, source, table_name`;
  return withSums(store, async (transaction) => {
    await sql`
      WITH merged AS (
        DELETE FROM prunewatch.stale_periods WHERE ctid = ANY (ARRAY(
          SELECT unnest(array_agg(ctid)) FROM prunewatch.stale_periods GROUP BY ${key} HAVING count(*) > 1))
        RETURNING *
      )
      INSERT INTO prunewatch.stale_periods
      SELECT ${key}, sum(spans), min(marked_at) FROM merged GROUP BY ${key}`.execute(transaction);
    return true;
  });
}

/** One statement, so that the marks that go are those of the very commits that are summed. */
async function sumPeriod(transaction: Store, width: number, time: Date): Promise<void> {
  const [narrower, wider] = [WIDTHS[WIDTHS.indexOf(width) - 1], WIDTHS[WIDTHS.indexOf(width) + 1]];
  const end = new Date(+time + 1000 * width);
  const within = sql`time >= ${time} AND time < ${end}`;
  const parts = sql`width = ${narrower} AND ${within}`;
  const [shapes, buckets] = narrower
    ? [
        sql`prunewatch.rolled_shapes WHERE ${parts}`,
        sql`(SELECT ${VERSION}, counter, unnest(bucket_values) AS value, unnest(bucket_runs) AS runs
          FROM prunewatch.rolled_histograms WHERE ${parts}) AS parts`,
      ]
    : [sql`prunewatch.span_shapes WHERE ${within}`, sql`prunewatch.span_histograms WHERE ${within}`];
  const key = sql`${width}, false, ${time}`;
  const steps = [
    sql`DELETE FROM prunewatch.stale_periods WHERE width = ${width} AND time = ${time}`,
    ...ROLLED_TABLES.map(
      (table) => sql`DELETE FROM ${sql.table(table)} WHERE width = ${width} AND time = ${time} AND NOT sealed`,
    ),
    sql`INSERT INTO prunewatch.rolled_histograms
      SELECT ${key}, ${VERSION}, counter, array_agg(value), array_agg(runs) FROM (
        SELECT ${VERSION}, counter, max(value) AS value, sum(runs) AS runs FROM ${buckets}
        GROUP BY ${VERSION}, counter, prunewatch.bucket_of(value)) AS buckets
      GROUP BY ${VERSION}, counter`,
    ...(narrower ? [] : [noteSnapshots(time, end)]),
    ...(wider ? [markWider(wider, time)] : []),
  ];
  await sql`
    WITH ${sql.join(steps.map((step, index) => sql`${sql.id(`step_${index}`)} AS (${step})`))}, shapes AS (
      INSERT INTO prunewatch.rolled_shapes
      SELECT ${key}, ${STATE}, ${SUMS}, ${SHAPE} FROM ${shapes} GROUP BY ${STATE}, ${SHAPE} RETURNING *
    )
    INSERT INTO prunewatch.rolled_totals SELECT ${key}, ${STATE}, ${SUMS} FROM shapes GROUP BY ${STATE}`.execute(
    transaction,
  );
}

function noteSnapshots(minute: Date, end: Date): RawBuilder<unknown> {
  return sql`
    INSERT INTO prunewatch.snapshot_uses AS known
    SELECT source, snapshot, ${minute}, ${minute} FROM prunewatch.spans
    WHERE started_at >= ${minute} AND started_at < ${end} AND source IS NOT NULL AND snapshot IS NOT NULL
    GROUP BY source, snapshot
    ON CONFLICT (source, snapshot) DO UPDATE
    SET first_at = least(known.first_at, excluded.first_at), last_at = greatest(known.last_at, excluded.last_at)
    WHERE excluded.first_at NOT BETWEEN known.first_at AND known.last_at`;
}

function markWider(width: number, time: Date): RawBuilder<unknown> {
  const start = new Date(Math.floor(+time / (1000 * width)) * 1000 * width);
  return sql`INSERT INTO prunewatch.stale_periods (width, time) VALUES (${width}, ${start})`;
}

/** When the oldest span started, even if only its sums are left. */
export async function readOldestTime(store: Store): Promise<Date | undefined> {
  const { rows } = await sql<{ oldest: Date | null }>`
    SELECT least(
      (SELECT min(started_at) FROM prunewatch.spans),
      (SELECT min(first_at) FROM prunewatch.rolled_totals
        WHERE width = 3600 AND time = (SELECT min(time) FROM prunewatch.rolled_totals WHERE width = 3600))) AS oldest`.execute(
    store,
  );
  return rows[0]?.oldest ?? undefined;
}
