// What is summed, where the sums are kept, and how they are known to be out of date. src/store/rollups.ts makes them.

import { COUNTED_SOURCE, tally } from "./tally.js";

export const VERSION = "source, table_name, engine, cache_policy, layout_version";

/** `times` selects the starts of spans whose sums have changed. It only appends, so no writer waits for another. */
function markStale(name: string, event: string, tables: string, times: string): string[] {
  return [
    `CREATE FUNCTION prunewatch.${name}() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      INSERT INTO prunewatch.stale_periods (width, time)
      SELECT DISTINCT 60, date_bin('1 minute', time, 'epoch') FROM (${times}) AS times(time);
      RETURN NULL;
    END $$`,
    `CREATE TRIGGER ${name} AFTER ${event} REFERENCING ${tables} FOR EACH STATEMENT EXECUTE FUNCTION prunewatch.${name}()`,
  ];
}

// Ingest pays for each pass over the new spans, so one serves both the marks and the totals.
const MARK_SPANS = [
  `minutes AS (
    SELECT date_bin('1 minute', started_at, 'epoch') AS time, source, table_name, obstacle_reason, count(*) AS spans,
      sum(bytes_opened) AS bytes, sum(groups_considered) AS considered, sum(groups_read) AS read
    FROM changed GROUP BY 1, 2, 3, 4)`,
  `marked AS (
    INSERT INTO prunewatch.stale_periods (width, time, source, table_name, spans)
    SELECT 60, time, source, table_name, spans FROM minutes)`,
];
const OF_SPANS = `
  SELECT name, ${COUNTED_SOURCE}, '', sum(amount) FROM minutes,
    LATERAL (VALUES ('spans', spans), ('bytes_opened', bytes), ('groups_considered', considered), ('groups_read', read))
      AS amounts(name, amount)
  WHERE amount IS NOT NULL GROUP BY 1, 2`;

const measured = (value: string, condition = "true"): string =>
  `(CASE WHEN NOT failed AND bytes_opened IS NOT NULL AND ${condition} THEN ${value} END)::float8`;
const COUNTS_ROWS = "rows_scanned > 0 AND rows_kept IS NOT NULL";
const COUNTS_GROUPS = "groups_considered > 0 AND groups_read IS NOT NULL";
const one = (condition: string): string => `coalesce(${condition}, false)::integer::bigint`;

export const TOTALS = `time, ${VERSION}, coverage, unchecked_reason, inconclusive_reason, first_at, last_at,
  spans, failures, matches, mismatches, inconclusive, verified, runs, unfiltered,
  bytes, wasted_bytes, rows_scanned, rows_kept, groups_considered, groups_read`;

/** A sealed sum is of spans that have been dropped, so nothing replaces it. */
const ROLLED = "width integer NOT NULL, sealed boolean NOT NULL";

export const statements = [
  // A failed query stopped early, so what it read says nothing about the layout.
  `CREATE VIEW prunewatch.span_shapes AS
  SELECT started_at AS time, ${VERSION}, coverage, unchecked_reason, inconclusive_reason,
    started_at AS first_at, started_at AS last_at, 1::bigint AS spans,
    ${one("failed")} AS failures,
    ${one("verdict = 'match'")} AS matches,
    ${one("verdict = 'mismatch'")} AS mismatches,
    ${one("verdict = 'inconclusive'")} AS inconclusive,
    ${one("coverage IN ('rerun', 'metadata_sound') AND verdict IS DISTINCT FROM 'mismatch'")} AS verified,
    ${one("NOT failed AND bytes_opened IS NOT NULL")} AS runs,
    ${one("NOT failed AND bytes_opened IS NOT NULL AND rows_scanned IS NOT NULL AND rows_kept IS NULL")} AS unfiltered,
    ${measured("bytes_opened")} AS bytes,
    ${measured("bytes_opened * greatest(0, 1 - rows_kept / rows_scanned::float8)", COUNTS_ROWS)} AS wasted_bytes,
    ${measured("rows_scanned", COUNTS_ROWS)} AS rows_scanned,
    ${measured("rows_kept", COUNTS_ROWS)} AS rows_kept,
    ${measured("groups_considered", COUNTS_GROUPS)} AS groups_considered,
    ${measured("groups_read", COUNTS_GROUPS)} AS groups_read,
    query_hash, service, exposed_to
  FROM prunewatch_views.spans`,

  `CREATE VIEW prunewatch.span_totals AS SELECT ${TOTALS} FROM prunewatch.span_shapes`,

  `CREATE VIEW prunewatch.span_histograms AS
  SELECT started_at AS time, ${VERSION}, counter, value, 1::bigint AS runs
  FROM prunewatch_views.spans, LATERAL (VALUES ('bytes', bytes_opened), ('groups', groups_read)) AS counters(counter, value)
  WHERE NOT failed AND bytes_opened IS NOT NULL AND value IS NOT NULL`,

  // A histogram has one entry for all values within 4% of each other, and gives the largest of them.
  `CREATE FUNCTION prunewatch.bucket_of(value bigint) RETURNS integer LANGUAGE sql IMMUTABLE
    RETURN floor(ln(value::float8 + 1) / ln(1.04::float8))`,

  `CREATE TABLE prunewatch.rolled_shapes (${ROLLED}, LIKE prunewatch.span_shapes)`,
  `CREATE TABLE prunewatch.rolled_totals (${ROLLED}, LIKE prunewatch.span_totals)`,
  `CREATE TABLE prunewatch.rolled_histograms (${ROLLED}, time timestamptz,
    source text, table_name text, engine text, cache_policy text, layout_version text,
    counter text, bucket_values bigint[], bucket_runs bigint[])`,
  ...["shapes", "totals", "histograms"].map((name) => `CREATE INDEX ON prunewatch.rolled_${name} (width, time)`),
  "CREATE INDEX ON prunewatch.rolled_shapes (query_hash, width, time) WHERE width >= 3600",

  // The first and the last minute in which a span that has been summed read the snapshot.
  `CREATE TABLE prunewatch.snapshot_uses (
    source text NOT NULL,
    snapshot text NOT NULL,
    first_at timestamptz NOT NULL,
    last_at timestamptz NOT NULL,
    PRIMARY KEY (source, snapshot)
  )`,

  // What reconcilers are configured to keep. `doubted_at` is when one with another setting first found the row unconfirmed.
  `CREATE TABLE prunewatch.retentions (
    spans_seconds double precision,
    rollups_seconds double precision,
    doubted_at timestamptz,
    PRIMARY KEY (spans_seconds, rollups_seconds)
  )`,

  // A mark that new spans have left says how many they are, and of which table.
  `CREATE TABLE prunewatch.stale_periods (
    width integer NOT NULL,
    time timestamptz NOT NULL,
    source text,
    table_name text,
    spans bigint NOT NULL DEFAULT 0,
    marked_at timestamptz NOT NULL DEFAULT now()
  )`,
  // After an outage there are days of marks to work through.
  "CREATE INDEX ON prunewatch.stale_periods (marked_at)",
  "CREATE INDEX ON prunewatch.stale_periods (time)",

  ...tally("count_spans", "INSERT", "prunewatch.spans", OF_SPANS, MARK_SPANS),
  ...markStale(
    "stale_by_verdicts",
    "INSERT ON prunewatch.verdicts",
    "NEW TABLE AS added",
    "SELECT (SELECT started_at FROM prunewatch.samples WHERE id = sample_id) FROM added",
  ),
  ...markStale(
    "stale_by_audits",
    "UPDATE ON prunewatch.snapshots",
    "OLD TABLE AS before NEW TABLE AS after",
    `SELECT time FROM (
        SELECT source, unnest(range_agg(tstzrange(first_at, last_at, '[]'))) AS during
        FROM before JOIN after USING (source, snapshot) JOIN prunewatch.snapshot_uses USING (source, snapshot)
        WHERE before.state <> after.state OR NOT before.flawed_columns @> after.flawed_columns GROUP BY source) AS used
      JOIN prunewatch.rolled_totals USING (source) WHERE width = 60 AND time BETWEEN lower(during) AND upper(during)`,
  ),
];
