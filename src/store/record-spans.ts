import { sql } from "kysely";
import { codeOf } from "../core/errors.js";
import type { Span } from "../core/span.js";
import { copyIn } from "./binary-copy.js";
import { ensurePartitions } from "./partitions.js";
import { rowsOf } from "./rows-of.js";
import { recordSamples } from "./samples.js";
import type { Store } from "./schema.js";
import { Known, SpanBatch } from "./span-batch.js";
import { SPAN_COLUMNS, type SpanRows } from "./span-rows.js";

const UNIQUE_VIOLATION = "23505";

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

  newBatch(expectedSpans: number): SpanBatch {
    if (performance.now() > this.known.until) this.known = new Known();
    return new SpanBatch(this.known, expectedSpans);
  }

  /** A span that is already stored changes nothing. Few are, so they are looked for only once a COPY has failed. */
  async record(batch: SpanBatch): Promise<void> {
    await ensurePartitions(this.store, batch.rows.times);
    for (let places = batch.rows.distinct(); places.length > 0; ) {
      try {
        return await this.commit(batch, places);
      } catch (error) {
        const rest = codeOf(error) === UNIQUE_VIOLATION ? await withoutStored(this.store, batch.rows, places) : places;
        if (rest.length === places.length) throw error;
        places = rest;
      }
    }
  }

  private async commit(batch: SpanBatch, places: number[]): Promise<void> {
    const [queries, snapshots] = [[...batch.newQueries.values()], [...batch.newSnapshots.values()]];
    const candidates = places.map((place) => batch.candidates.get(place)).filter((one) => one !== undefined);
    const firsts = await this.store.transaction().execute(async (transaction) => {
      await copyIn(transaction, "prunewatch.spans", SPAN_COLUMNS, batch.rows.select(places));
      if (queries.length > 0) await recordQueries(transaction, queries);
      if (snapshots.length > 0) await recordSnapshots(transaction, snapshots);
      return recordSamples(transaction, candidates, this.cooldownSeconds);
    });
    const { known } = batch;
    for (const { queryHash } of queries) known.queries.set([queryHash], true);
    for (const { source, snapshot } of snapshots) known.snapshots.set([source, snapshot], true);
    for (const [kind, seenAt] of firsts) known.nextFirsts.set(kind, seenAt.getTime() + 1000 * this.cooldownSeconds);
  }
}

async function withoutStored(store: Store, rows: SpanRows, places: number[]): Promise<number[]> {
  const keys = JSON.stringify(places.map((place) => rows.keyOf(place)));
  const found = await sql<{ number: number }>`
    SELECT number FROM json_array_elements(${keys}::text::json) WITH ORDINALITY AS sent(key, number),
    LATERAL (SELECT FROM prunewatch.spans
      WHERE (started_at, trace_id, span_id) = ((key->>0)::timestamptz, key->>1, key->>2) LIMIT 1) AS stored`.execute(
    store,
  );
  const stored = new Set(found.rows.map(({ number }) => number));
  return places.filter((_, at) => !stored.has(at + 1));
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
