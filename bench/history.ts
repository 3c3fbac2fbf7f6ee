import { sql } from "kysely";
import { ensurePartitions } from "../dist/store/partitions.js";
import type { Store } from "../dist/store/schema.js";

const SHAPES = 500;
const TABLES = 20;
const SNAPSHOT_SECONDS = 600;
const SPANS_OF_STATEMENT = 100_000;

export const DAY_MS = 86_400_000;

const run = (store: Store, statement: string): Promise<unknown> => sql.raw(statement).execute(store);

/** Every table changes each ten minutes. For a day, those of table t0 have had false metadata, which is incident 1. */
export async function prepareHistory(store: Store, days: number): Promise<void> {
  const statements = [
    `INSERT INTO prunewatch.queries
    SELECT left(md5(n::text), 16), 'select id, total from t' || n % ${TABLES} || ' where c' || n || ' = ?'
    FROM generate_series(0, ${SHAPES}) AS n`,
    `INSERT INTO prunewatch.snapshots (source, snapshot, first_seen_at, state, flawed_columns)
    SELECT 'lake', md5(t || '-' || floor(extract(epoch FROM at) / ${SNAPSHOT_SECONDS})), at, 'audited',
      CASE WHEN t = 0 AND at > now() - interval '1 day' THEN '{total}' ELSE '{}' END::text[]
    FROM generate_series(0, ${TABLES - 1}) AS t,
      generate_series(now() - interval '${days} days 1 hour', now() + interval '2 hours', '${SNAPSHOT_SECONDS} seconds') AS at`,
    `INSERT INTO prunewatch.incidents (source, engine, subject, table_name, cause, severity, flawed_columns)
    VALUES ('lake', 'duckdb', 't0', 't0', 'metadata', 'page', '{total}')`,
    "INSERT INTO prunewatch.incident_snapshots SELECT 1, snapshot FROM prunewatch.snapshots WHERE flawed_columns <> '{}'",
    "INSERT INTO prunewatch.incident_events (incident_id, kind) VALUES (1, 'opened')",
  ];
  for (const statement of statements) await run(store, statement);
}

/**
 * Spreads spans evenly over a time. A few shapes are common and most are rare, and the layout changes every two days.
 * One span in 100 is sampled, and has a verdict unless it is of the last minute.
 */
export async function addHistory(store: Store, spans: number, from: number, until: number): Promise<void> {
  const gap = (until - from) / spans;
  for (let done = 0; done < spans; done += SPANS_OF_STATEMENT) {
    const count = Math.min(SPANS_OF_STATEMENT, spans - done);
    const [start, end] = [from + done * gap, from + (done + count) * gap];
    const days = Array.from({ length: Math.ceil((end - start) / DAY_MS) }, (_, day) => start + day * DAY_MS);
    await ensurePartitions(store, [...days, end]);
    const during = `started_at >= to_timestamp(${start / 1000}) AND started_at < to_timestamp(${end / 1000})`;
    for (const statement of [spansFrom(start, gap, count), ...samplesOf(during)]) await run(store, statement);
  }
}

const spansFrom = (start: number, gap: number, count: number): string => `
  INSERT INTO prunewatch.spans (trace_id, span_id, parent_span_id, started_at, duration_ms, failed, service, system, source,
    table_name, query_hash, snapshot, layout_version, partitions_considered, partitions_read, groups_considered, groups_read,
    bytes_opened, columns, columns_used, rows_scanned, rows_surviving, rows_returned, checksum, engine_version, cache_policy)
  SELECT id, left(id, 16), right(id, 16), to_timestamp(at), 50 * random(), random() < 0.002, 'service' || shape % 7, 'duckdb',
    'lake', 't' || shape % ${TABLES}, left(md5(shape::text), 16), md5(shape % ${TABLES} || '-' || floor(at / ${SNAPSHOT_SECONDS})),
    'v' || floor(at / 172800), 30, 2, 100, 1 + 20 * random(), 1e5 * (1 + shape) * exp(3 * random()), '{id,total}',
    ARRAY['id', 'total', 'c' || shape], 10000, '{10}', 10, 'v1:' || id, 'v2.0.0', 'cold'
  FROM (
    SELECT md5(random()::text) AS id, (${start} + n * ${gap})::float8 / 1000 AS at, floor(${SHAPES} * random() ^ 3)::int AS shape
    FROM generate_series(0, ${count - 1}) AS n) AS drawn`;

/** The time may overlap one that has its samples already. */
const samplesOf = (during: string): string[] => [
  `INSERT INTO prunewatch.samples (started_at, trace_id, span_id, chosen_by, chosen_at)
  SELECT started_at, trace_id, span_id, 'rate', started_at FROM prunewatch.spans WHERE ${during} AND trace_id < '029'
  ON CONFLICT DO NOTHING`,
  `WITH sample AS (
    SELECT span.*, started_at > now() - interval '1 minute' AS waits, CASE
        WHEN span_id LIKE '%0' THEN 'inconclusive' WHEN flawed_columns <> '{}' AND span_id LIKE '%1' THEN 'mismatch' ELSE 'match'
      END AS verdict
    FROM prunewatch.sampled_spans AS span LEFT JOIN prunewatch.snapshots USING (source, snapshot)
    WHERE sample_id IN (SELECT id FROM prunewatch.samples WHERE ${during})
      AND NOT EXISTS (SELECT FROM prunewatch_private.replays WHERE sample_id = span.sample_id)
  ), replays AS (
    INSERT INTO prunewatch_private.replays
    SELECT sample_id, json_build_object('sql', format('select id, total from %s where id = %s', table_name, sample_id)) FROM sample
  ), queued AS (
    INSERT INTO prunewatch.queue (sample_id, source) SELECT sample_id, source FROM sample WHERE waits
  ), held AS (
    INSERT INTO prunewatch.incident_samples SELECT 1, sample_id FROM sample WHERE verdict = 'mismatch' AND NOT waits
  )
  INSERT INTO prunewatch.verdicts
    (sample_id, decided_at, verdict, basis, reason, cause, detail, tolerance, snapshot, engine_version, settings)
  SELECT sample_id, started_at, verdict, CASE WHEN verdict <> 'inconclusive' THEN 'reported' END,
    CASE verdict WHEN 'inconclusive' THEN 'data_changed' END, CASE verdict WHEN 'mismatch' THEN 'metadata' END,
    'The answers were compared.', false, snapshot, engine_version, '{}'
  FROM sample WHERE NOT waits`,
];
