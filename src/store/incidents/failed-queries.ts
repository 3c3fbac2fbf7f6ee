import { hash } from "node:crypto";
import { sql } from "kysely";
import type { Replay, Reported } from "../../core/replay.js";
import type { Sample } from "../queue.js";
import type { Store } from "../schema.js";

/** An incident counts every mismatch, and keeps this many distinct queries to prove its fix with. */
const QUERIES_KEPT = 1000;

export interface FailedQuery {
  query_key: string;
  sample_id: number;
  query: string | null;
  /** Null once it has been erased. */
  replay: string | null;
  reported: Reported;
  /** What the rerun that failed ran on. */
  snapshot: string | null;
  engine_version: string | null;
  /** Of the newest span of this shape. */
  application_version: string | null;
}

/** Equal for two runs of the very same query by one service. */
export function queryKey(service: string | undefined, replay: string): string {
  const { sql: text, parameters = [] }: Replay = JSON.parse(replay);
  return hash("sha256", JSON.stringify([service, text, parameters]), "base64url");
}

export async function addMismatch(transaction: Store, incident_id: number, sample: Sample): Promise<void> {
  const { sampleId, queryHash, service, replay } = sample;
  await transaction.insertInto("prunewatch.incident_samples").values({ incident_id, sample_id: sampleId }).execute();
  const key = queryKey(service, replay ?? "{}");
  await sql`
    INSERT INTO prunewatch_private.failed_queries (incident_id, query_key, query_hash, sample_id)
    SELECT ${incident_id}, ${key}, ${queryHash}, ${sampleId}
    WHERE ${QUERIES_KEPT} > (SELECT count(*) FROM prunewatch_private.failed_queries
      WHERE incident_id = ${incident_id} AND query_key <> ${key} AND cleared_at IS NULL)
    ON CONFLICT (incident_id, query_key) DO UPDATE SET sample_id = excluded.sample_id, cleared_at = NULL`.execute(
    transaction,
  );
}

/** The newest of an incident's queries, and of those that have not yet been seen to pass if there are any. */
export async function readFailedQuery(
  store: Store,
  id: number,
): Promise<(FailedQuery & { cleared: boolean }) | undefined> {
  const { rows } = await sql<FailedQuery & { cleared: boolean }>`
    SELECT query_key, sample_id, normalised_text AS query, replay, verdict.snapshot, verdict.engine_version,
      cleared_at IS NOT NULL AS cleared,
      json_strip_nulls(json_build_object('snapshot', span.snapshot, 'checksum', checksum, 'order', order_checksum,
        'rows', rows_returned, 'engineVersion', span.engine_version)) AS reported,
      (SELECT engine_version FROM (
        SELECT engine_version, started_at FROM prunewatch.spans AS later
        WHERE (later.source, later.query_hash) = (span.source, span.query_hash) AND later.started_at = (
          SELECT max(last_at) FROM prunewatch_views.shapes(span.started_at, '3000-01-01', only_hash => span.query_hash) AS sums
          WHERE sums.source = span.source)
        UNION ALL SELECT span.engine_version, span.started_at) AS versions
        ORDER BY started_at DESC LIMIT 1) AS application_version
    FROM (
      SELECT query_key, sample_id, cleared_at FROM prunewatch_private.failed_queries WHERE incident_id = ${id}
      ORDER BY cleared_at IS NOT NULL, sample_id DESC LIMIT 1) AS failed
    JOIN prunewatch.verdicts AS verdict USING (sample_id)
    LEFT JOIN prunewatch_private.replays USING (sample_id)
    JOIN prunewatch.sampled_spans AS span USING (sample_id)
    LEFT JOIN prunewatch.queries USING (query_hash)`.execute(store);
  return rows[0];
}

/** It has no effect if the query has failed again in the meantime. */
export async function clearQuery(store: Store, id: number, { query_key, sample_id }: FailedQuery): Promise<void> {
  await store
    .updateTable("prunewatch_private.failed_queries")
    .set({ cleared_at: sql`now()` })
    .where((column) => column.and({ incident_id: id, query_key, sample_id }))
    .execute();
}

/** A query whose replay text was erased can be rerun again once another sample of it has come. */
export async function restoreReplay(transaction: Store, { service, replay }: Sample): Promise<void> {
  await sql`
    INSERT INTO prunewatch_private.replays
    SELECT sample_id, ${replay} FROM prunewatch.incidents JOIN prunewatch_private.failed_queries ON incident_id = id
    WHERE resolved_at IS NULL AND cleared_at IS NULL AND query_key = ${queryKey(service, replay ?? "{}")}
    ON CONFLICT DO NOTHING`.execute(transaction);
}

const AWAITED = sql`
  SELECT failed.*, source FROM prunewatch.incidents JOIN prunewatch_private.failed_queries AS failed ON incident_id = id
  WHERE resolved_at IS NULL AND cause = 'unreproduced' AND cleared_at IS NULL`;

/** Where only the application's answer was wrong, only its own next run can show a fix. Gives the keys by shape. */
export async function readAwaitedQueries(store: Store): Promise<Map<string, Set<string>>> {
  const { rows } = await sql<{ query_hash: string; keys: string[] }>`
    SELECT query_hash, array_agg(query_key) AS keys FROM (${AWAITED}) AS awaited GROUP BY query_hash`.execute(store);
  return new Map(rows.map(({ query_hash, keys }) => [query_hash, new Set(keys)]));
}

/** The application has got the right answer. If that query had failed before, this speaks for its shape. */
export async function clearAwaitedQueries(transaction: Store, sample: Sample): Promise<void> {
  await sql`
    WITH awaited AS (
      SELECT awaited.*, service, started_at FROM (${AWAITED}) AS awaited
      JOIN prunewatch.sampled_spans USING (sample_id)
      WHERE awaited.source = ${sample.source} AND awaited.query_hash = ${sample.queryHash}
        AND service IS NOT DISTINCT FROM ${sample.service ?? null} AND started_at < ${sample.startedAt}
    ), cleared AS (
      UPDATE prunewatch_private.failed_queries SET cleared_at = now()
      WHERE (incident_id, query_key) IN (SELECT incident_id, query_key FROM awaited)
        AND incident_id IN (SELECT incident_id FROM awaited WHERE query_key = ${queryKey(sample.service, sample.replay ?? "{}")})
      RETURNING incident_id
    )
    UPDATE prunewatch.incidents SET recheck_at = now() WHERE id IN (SELECT incident_id FROM cleared)`.execute(
    transaction,
  );
}
