import { sql } from "kysely";
import type { Span } from "../core/span.js";
import { ensurePartitions } from "./partitions.js";
import { rowsOf } from "./rows-of.js";
import type { SpanRow, Store } from "./schema.js";

/** A span, with the ways in which it may become a sample. */
export interface Candidate {
  span: Span;
  /** `incident`: an open incident waits for the application to run this very query again. */
  chosenBy?: "rate" | "incident";
  /** Of the spans that share this key, the first is a sample, and then the first after each cooldown. */
  firstKey: string;
}

const idOf = ({ traceId, spanId }: Span): string => traceId + spanId;

/**
 * Commits spans and their samples together. A span that is already stored changes nothing.
 * Every insert goes in key order, so that concurrent batches cannot deadlock.
 */
export async function recordSpans(store: Store, candidates: Candidate[], cooldownSeconds: number): Promise<void> {
  const byId = new Map(candidates.toReversed().map((candidate) => [idOf(candidate.span), candidate]));
  if (byId.size === 0) return;
  await ensurePartitions(
    store,
    candidates.map(({ span }) => +span.startedAt),
  );
  await store.transaction().execute(async (transaction) => {
    const spans = [...byId.values()].map(({ span }) => toRow(span));
    const { rows } = await sql<{ id: string }>`
      INSERT INTO prunewatch.spans SELECT * FROM ${rowsOf("prunewatch.spans", spans)} ORDER BY started_at, trace_id, span_id
      ON CONFLICT DO NOTHING RETURNING trace_id || span_id AS id`.execute(transaction);
    const added = rows.flatMap(({ id }) => byId.get(id) ?? []);
    await recordQueries(transaction, added);
    await recordSnapshots(transaction, added);
    const firsts = await claimFirsts(transaction, added, cooldownSeconds);
    const chosen = added.filter(({ span, chosenBy }) => chosenBy || firsts.has(idOf(span)));
    if (chosen.length > 0) await enqueue(transaction, chosen, firsts);
  });
}

async function recordQueries(store: Store, added: Candidate[]): Promise<void> {
  const texts = new Map(added.filter(({ span }) => span.normalisedText).map(({ span }) => [span.queryHash, span]));
  const queries = [...texts].map(([query_hash, span]) => ({ query_hash, normalised_text: span.normalisedText }));
  await sql`
    INSERT INTO prunewatch.queries SELECT * FROM ${rowsOf("prunewatch.queries", queries)} ORDER BY query_hash
    ON CONFLICT DO NOTHING`.execute(store);
}

/** The audit finds each new snapshot's files by its paths. */
async function recordSnapshots(store: Store, added: Candidate[]): Promise<void> {
  const spans = added
    .map(({ span }) => span)
    .filter((span) => span.snapshot && span.snapshotPaths && span.obstacle?.reason !== "no_source");
  const distinct = new Map(spans.map((span) => [`${span.source} ${span.snapshot}`, span]));
  const snapshots = [...distinct.values()].map(({ source, snapshot, snapshotPaths: paths }) => ({
    source,
    snapshot,
    paths,
  }));
  if (snapshots.length === 0) return;
  await sql`
    WITH seen AS (
      SELECT * FROM ${rowsOf("prunewatch_private.snapshot_paths", snapshots)}
    ), added AS (
      INSERT INTO prunewatch.snapshots (source, snapshot) SELECT source, snapshot FROM seen ORDER BY source, snapshot
      ON CONFLICT DO NOTHING RETURNING source, snapshot
    )
    INSERT INTO prunewatch_private.snapshot_paths SELECT * FROM seen JOIN added USING (source, snapshot)`.execute(
    store,
  );
}

/** The ids of the spans that are first. A clock that runs ahead cannot push the next first into the future. */
async function claimFirsts(store: Store, added: Candidate[], cooldownSeconds: number): Promise<Set<string>> {
  const seen = added.map(({ span, firstKey }) => ({ key: firstKey, id: idOf(span), at: span.startedAt }));
  const cooldown = sql`make_interval(secs => ${cooldownSeconds})`;
  const { rows } = await sql<{ id: string }>`
    WITH due AS (
      SELECT DISTINCT ON (key) key, id, least(at, now()) AS seen_at
      FROM json_to_recordset(${JSON.stringify(seen)}::text::json) AS span(key text, id text, at timestamptz)
      LEFT JOIN prunewatch.firsts USING (key)
      WHERE firsts.seen_at IS NULL OR firsts.seen_at + ${cooldown} <= least(at, now())
      ORDER BY key, at, id
    ), won AS (
      INSERT INTO prunewatch.firsts SELECT key, seen_at FROM due ORDER BY key
      ON CONFLICT (key) DO UPDATE SET seen_at = excluded.seen_at WHERE firsts.seen_at + ${cooldown} <= excluded.seen_at
      RETURNING key
    )
    SELECT id FROM due JOIN won USING (key)`.execute(store);
  return new Set(rows.map(({ id }) => id));
}

async function enqueue(store: Store, chosen: Candidate[], firsts: Set<string>): Promise<void> {
  const samples = chosen.map(({ span, chosenBy }) => ({
    trace_id: span.traceId,
    span_id: span.spanId,
    chosen_by: firsts.has(idOf(span)) ? "first" : chosenBy,
    at: span.startedAt,
    source: span.obstacle ? "" : span.source,
    replay: span.replay,
  }));
  await sql`
    WITH chosen AS (
      SELECT * FROM json_to_recordset(${JSON.stringify(samples)}::text::json)
        AS sample(trace_id text, span_id text, chosen_by text, at timestamptz, source text, replay text)
    ), sample AS (
      INSERT INTO prunewatch.samples (started_at, trace_id, span_id, chosen_by)
      SELECT at, trace_id, span_id, chosen_by FROM chosen ORDER BY at RETURNING id, trace_id, span_id
    ), queued AS (
      INSERT INTO prunewatch.queue (sample_id, source) SELECT id, source FROM sample JOIN chosen USING (trace_id, span_id)
    )
    INSERT INTO prunewatch_private.replays
    SELECT id, replay FROM sample JOIN chosen USING (trace_id, span_id) WHERE replay IS NOT NULL`.execute(store);
}

function toRow(span: Span): Partial<SpanRow> {
  return {
    trace_id: span.traceId,
    span_id: span.spanId,
    parent_span_id: span.parentSpanId,
    started_at: span.startedAt,
    duration_ms: span.durationMs,
    failed: span.failed,
    service: span.service,
    system: span.system,
    namespace: span.namespace,
    source: span.source,
    table_name: span.table,
    query_hash: span.queryHash,
    snapshot: span.snapshot,
    layout_version: span.layoutVersion,
    partitions_considered: span.partitionsConsidered,
    partitions_read: span.partitionsRead,
    groups_considered: span.groupsConsidered,
    groups_read: span.groupsRead,
    bytes_opened: span.bytesOpened,
    columns: span.columns,
    columns_used: span.columnsUsed,
    rows_scanned: span.rowsScanned,
    rows_surviving: span.rowsSurviving,
    rows_returned: span.rowsReturned,
    checksum: span.checksum,
    order_checksum: span.order,
    engine_version: span.engineVersion,
    cache_policy: span.cachePolicy,
    obstacle_reason: span.obstacle?.reason,
    obstacle_detail: span.obstacle?.detail,
  };
}
