import { type RawBuilder, sql } from "kysely";
import type { Retention } from "../../core/retention.js";
import { after } from "../after.js";
import { PARTITIONS } from "../partitions.js";
import { inUnsummedMinutes, ROLLED_TABLES, SUMS_KEEP_UP } from "../rollups.js";
import type { Store } from "../schema.js";

const DAY = 86_400;
const BATCH = 2000;

interface Rule {
  table: string;
  expired: RawBuilder<unknown>;
  /** Common table expressions that clear up after the rows in `gone`. */
  alongside?: RawBuilder<unknown>;
}

/** Until its impact has been recorded, an incident's page is worked out from its samples, snapshots and sums. */
const LIVE_INCIDENTS = sql`(SELECT id FROM prunewatch.incidents WHERE impact IS NULL)`;

const UNDER_WAY = sql`phase IN ('beginning', 'open', 'ending')`;

// A baseline may hold text that Postgres's JSON functions refuse.
const BACKFILL_SAMPLES = sql`(
  SELECT (regexp_matches(baseline, '"sample_id":([0-9]+)', 'g'))[1]::bigint
  FROM prunewatch.backfill_jobs JOIN prunewatch_private.backfill_work USING (id) WHERE ${UNDER_WAY} OR phase = 'faulty'
  UNION ALL
  SELECT json_array_elements_text(fault -> 'samples')::bigint FROM prunewatch.backfill_jobs WHERE phase = 'faulty')`;

/** These may use a snapshot or a query without the sums' showing it. While the sums keep up, they are few enough to read. */
const UNSUMMED_SPANS = inUnsummedMinutes("prunewatch.spans");

/** In the order in which they run. What hangs on a row by a foreign key goes with it. */
function rules({ spansSeconds, rollupsSeconds }: Retention, cooldownSeconds: number): Rule[] {
  const old = after(-spansSeconds);
  // What a span's sums are made from must stay for as long as the span does.
  const spansSince = sql`(SELECT least(${old}, min(day)) FROM ${PARTITIONS})`;
  const sumsSince = sql`(SELECT date_bin('24 hours', least(${after(-rollupsSeconds)}, ${spansSince}), 'epoch'))`;
  const oldSums = sql`width IN (3600, 86400) AND time < ${sumsSince}`;
  return [
    {
      table: "prunewatch.queue",
      expired: sql`(SELECT started_at FROM prunewatch.samples WHERE id = sample_id) < ${spansSince}`,
    },
    {
      table: "prunewatch.samples",
      expired: sql`started_at < ${spansSince} AND id NOT IN ${BACKFILL_SAMPLES}
        AND NOT EXISTS (SELECT FROM prunewatch.queue WHERE sample_id = samples.id)
        AND NOT EXISTS (
          SELECT FROM prunewatch.incident_samples WHERE sample_id = samples.id AND incident_id IN ${LIVE_INCIDENTS})`,
    },
    { table: "prunewatch.restamped", expired: sql`started_at < ${spansSince}` },
    { table: "prunewatch.firsts", expired: sql`seen_at < ${after(-Math.max(spansSeconds, cooldownSeconds))}` },
    { table: "prunewatch.incident_snapshots", expired: sql`incident_id NOT IN ${LIVE_INCIDENTS}` },
    {
      table: "prunewatch.snapshot_uses",
      expired: sql`last_at < ${spansSince} AND ${SUMS_KEEP_UP}
        AND snapshot NOT IN (SELECT DISTINCT snapshot FROM ${UNSUMMED_SPANS} WHERE snapshot IS NOT NULL)
        AND NOT EXISTS (SELECT FROM prunewatch.incident_snapshots AS held WHERE held.snapshot = snapshot_uses.snapshot)`,
      alongside: sql`
        snapshots AS (DELETE FROM prunewatch.snapshots WHERE (source, snapshot) IN (SELECT source, snapshot FROM gone)),
        paths AS (
          DELETE FROM prunewatch_private.snapshot_paths WHERE (source, snapshot) IN (SELECT source, snapshot FROM gone))`,
    },
    {
      table: "prunewatch.file_audits",
      expired: sql`NOT current AND changed_at < ${old}
        AND source NOT IN (SELECT source FROM prunewatch.backfill_jobs WHERE ${UNDER_WAY})
        AND key NOT IN (SELECT key FROM prunewatch.incident_files WHERE incident_id IN ${LIVE_INCIDENTS})`,
    },
    {
      table: "prunewatch_private.incident_claims",
      expired: sql`incident_id IN (SELECT id FROM prunewatch.incidents WHERE resolved_at < ${old})`,
    },
    ...ROLLED_TABLES.map((table) =>
      table === "prunewatch.rolled_shapes"
        ? {
            table,
            expired: sql`${oldSums} AND NOT exposed_to && ARRAY${LIVE_INCIDENTS} AND ${SUMS_KEEP_UP}`,
            alongside: forgetQueries(sumsSince),
          }
        : { table, expired: oldSums },
    ),
    // A week of silence is judged by the week before it.
    { table: "prunewatch.activity", expired: sql`period < ${after(-15 * DAY)}` },
    { table: "prunewatch.outbox", expired: sql`delivered_at < ${after(-7 * DAY)}` },
    { table: "prunewatch.drills", expired: sql`at < ${sumsSince}` },
  ];
}

/** A query's text goes with the last of its sums. */
function forgetQueries(sumsSince: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`
    unused AS MATERIALIZED (
      SELECT DISTINCT query_hash FROM gone
      WHERE NOT EXISTS (SELECT FROM prunewatch.sampled_spans WHERE query_hash = gone.query_hash)
        AND NOT EXISTS (
          SELECT FROM prunewatch.rolled_shapes WHERE query_hash = gone.query_hash AND width >= 3600
            AND (time >= ${sumsSince} OR exposed_to && ARRAY${LIVE_INCIDENTS}))),
    texts AS (
      DELETE FROM prunewatch.queries WHERE EXISTS (SELECT FROM unused) AND query_hash IN (
        TABLE unused
        EXCEPT SELECT query_hash FROM prunewatch_views.shapes(${sumsSince}, '3000-01-01')
        EXCEPT SELECT query_hash FROM ${UNSUMMED_SPANS}))`;
}

/** Deletes what has expired, in short transactions that pass over locked rows. It yields after each. */
export async function* expireRows(store: Store, retention: Retention, cooldownSeconds: number): AsyncGenerator<void> {
  for (const { table: name, expired, alongside } of rules(retention, cooldownSeconds)) {
    const table = sql.table(name);
    for (let deleted = BATCH; deleted === BATCH; yield) {
      const { rows } = await sql<{ deleted: number }>`
        WITH gone AS (
          DELETE FROM ${table}
          WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${table} WHERE ${expired} LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))
          RETURNING *
        ) ${alongside ? sql`, ${alongside}` : sql``}
        SELECT count(*) AS deleted FROM gone`.execute(store);
      deleted = rows[0]?.deleted ?? 0;
    }
  }
}
