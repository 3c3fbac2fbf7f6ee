import { sql } from "kysely";
import { codeOf } from "../core/errors.js";
import type { Span } from "../core/span.js";
import { TupleMap } from "../core/tuple-map.js";
import { copyIn } from "./binary-copy.js";
import { ensurePartitions } from "./partitions.js";
import { rowsOf } from "./rows-of.js";
import { type Candidate, type Kind, kindOf, recordSamples } from "./samples.js";
import type { Store } from "./schema.js";
import { SPAN_COLUMNS, spanRows } from "./span-rows.js";

const UNIQUE_VIOLATION = "23505";
/** Retention or a restore may take rows away, so what is known to be stored is forgotten after this long. */
const MEMORY_MS = 60_000;

const MAX_REMEMBERED = 100_000;

type Key = (string | undefined)[];

class Known {
  readonly until = performance.now() + MEMORY_MS;
  readonly queries = new TupleMap<Key, true>(MAX_REMEMBERED);
  readonly snapshots = new TupleMap<Key, true>(MAX_REMEMBERED);
  readonly nextFirsts = new TupleMap<Kind, number>(MAX_REMEMBERED);
}

/**
 * Commits spans and their samples together. It remembers what it has committed, so that most batches take one COPY and
 * one statement. Every insert goes in key order, so that concurrent batches cannot deadlock.
 */
export class SpanRecorder {
  private known = new Known();

  constructor(
    private readonly store: Store,
    private readonly cooldownSeconds: number,
  ) {}

  /** False only if the store is known to have a first of this kind whose cooldown covers the span. */
  mayBeFirst(span: Span): boolean {
    return timeOf(span) >= (this.known.nextFirsts.get(kindOf(span)) ?? 0);
  }

  /** A span that is already stored changes nothing. Few are, so they are looked for only once a COPY has failed. */
  async record(spans: Span[], candidates: Candidate[]): Promise<void> {
    if (performance.now() > this.known.until) this.known = new Known();
    const sorted = spans.toSorted(byKey);
    let unstored = sorted.filter((span, at) => at === 0 || byKey(sorted[at - 1] as Span, span) !== 0);
    await ensurePartitions(this.store, unstored.map(timeOf));
    while (unstored.length > 0) {
      const kept = unstored.length < spans.length ? new Set(unstored) : undefined;
      try {
        return await this.commit(unstored, kept ? candidates.filter(({ span }) => kept.delete(span)) : candidates);
      } catch (error) {
        const rest = codeOf(error) === UNIQUE_VIOLATION ? await withoutStored(this.store, unstored) : unstored;
        if (rest.length === unstored.length) throw error;
        unstored = rest;
      }
    }
  }

  private async commit(spans: Span[], candidates: Candidate[]): Promise<void> {
    const { known } = this;
    const queries = unknown(spans, known.queries, queryKey);
    const snapshots = unknown(spans, known.snapshots, snapshotKey);
    const rows = spanRows(spans);
    const firsts = await this.store.transaction().execute(async (transaction) => {
      await copyIn(transaction, "prunewatch.spans", SPAN_COLUMNS, rows);
      if (queries.length > 0) await recordQueries(transaction, queries);
      if (snapshots.length > 0) await recordSnapshots(transaction, snapshots);
      return recordSamples(transaction, candidates, this.cooldownSeconds);
    });
    for (const span of queries) known.queries.set(queryKey(span) as Key, true);
    for (const span of snapshots) known.snapshots.set(snapshotKey(span) as Key, true);
    for (const [key, seenAt] of firsts) known.nextFirsts.set(key, seenAt.getTime() + 1000 * this.cooldownSeconds);
  }
}

const timeOf = ({ startedAt }: Span): number => startedAt.getTime();
const compare = (one: string, other: string): number => (one === other ? 0 : one < other ? -1 : 1);

function byKey(one: Span, other: Span): number {
  return timeOf(one) - timeOf(other) || compare(one.traceId, other.traceId) || compare(one.spanId, other.spanId);
}

function queryKey({ queryHash, normalisedText }: Span): Key | undefined {
  return normalisedText ? [queryHash] : undefined;
}

function snapshotKey({ source, snapshot, snapshotPaths, obstacle }: Span): Key | undefined {
  return snapshot && snapshotPaths && obstacle?.reason !== "no_source" ? [source, snapshot] : undefined;
}

/** A span for each key that is not known. */
function unknown(spans: Span[], known: TupleMap<Key, true>, keyOf: (span: Span) => Key | undefined): Span[] {
  const found = new Map<string, Span>();
  for (const span of spans) {
    const key = keyOf(span);
    if (key && !known.get(key)) found.set(key.join("\0"), span);
  }
  return [...found.values()];
}

async function withoutStored(store: Store, spans: Span[]): Promise<Span[]> {
  const keys = spans.map(({ startedAt, traceId, spanId }) => [startedAt, traceId, spanId]);
  const { rows } = await sql<{ place: number }>`
    SELECT place - 1 AS place FROM json_array_elements(${JSON.stringify(keys)}::text::json) WITH ORDINALITY AS sent(key, place),
    LATERAL (SELECT FROM prunewatch.spans
      WHERE (started_at, trace_id, span_id) = ((key->>0)::timestamptz, key->>1, key->>2) LIMIT 1) AS stored`.execute(
    store,
  );
  const stored = new Set(rows.map(({ place }) => place));
  return spans.filter((_, place) => !stored.has(place));
}

async function recordQueries(store: Store, spans: Span[]): Promise<void> {
  const queries = spans.map((span) => ({ query_hash: span.queryHash, normalised_text: span.normalisedText }));
  await sql`
    INSERT INTO prunewatch.queries (query_hash, normalised_text)
    SELECT query_hash, normalised_text FROM ${rowsOf("prunewatch.queries", queries)} ORDER BY query_hash
    ON CONFLICT DO NOTHING`.execute(store);
}

/** The audit finds each new snapshot's files by its paths. */
async function recordSnapshots(store: Store, spans: Span[]): Promise<void> {
  const snapshots = spans.map(({ source, snapshot, snapshotPaths: paths }) => ({ source, snapshot, paths }));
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
