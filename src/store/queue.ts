import { type RawBuilder, sql } from "kysely";
import type { Reported } from "../core/replay.js";
import type { Obstacle } from "../core/span.js";
import { after } from "./after.js";
import { isPaused } from "./pauses.js";
import type { SpanRow, Store } from "./schema.js";

/** The queue's `source` for samples that are known on arrival to need no rerun. No pause holds them. */
const NO_RERUN = "";

/** A claim on a sample. Each claim raises `attempts`, which is how a holder whose lease ran out is fenced off. */
export interface Lease {
  sampleId: number;
  attempts: number;
}

export interface Sample extends Lease {
  traceId: string;
  queryHash: string;
  source: string;
  table?: string;
  service?: string;
  startedAt: Date;
  replay: string | null;
  obstacle?: Obstacle;
  reported: Reported;
}

export interface Claim {
  source: string;
  limit: number;
  leaseSeconds: number;
  /** Leaves out the samples that were chosen by the rate alone. */
  urgentOnly?: boolean;
  /** A sample that was taken before goes alone, so that whatever ends its holder is not counted against others again. */
  retriesAlone?: boolean;
}

/** One sample that stands for all those next in line with its shape and snapshot. */
export interface Upcoming {
  replay: string;
  snapshot: string | null;
  count: number;
}

type ClaimedRow = SpanRow & { sample_id: number; attempts: number; replay: string | null };

/** Firsts and incident samples go before the rest, and new ones before old, whose data may be gone already. */
const nextInLine = (source: string, limit: number, urgentOnly = false): RawBuilder<unknown> => sql`
  SELECT sample_id, urgent, attempts FROM prunewatch.queue
  WHERE source = ${source} AND available_at <= now() ${urgentOnly ? sql`AND urgent` : sql``}
    ${source === NO_RERUN ? sql`` : sql`AND NOT ${isPaused(source)}`}
  ORDER BY urgent DESC, sample_id DESC LIMIT ${limit}`;

/** Picks the queue's rows that are still under these leases. */
export const heldBy = (leases: Lease[]): RawBuilder<boolean> => sql`(sample_id, attempts) IN (
  SELECT * FROM unnest(${leases.map(({ sampleId }) => sampleId)}::bigint[], ${leases.map(({ attempts }) => attempts)}::integer[]))`;

/** It steps through the index from one source to the next, so the length of the queue does not matter. */
export async function readQueuedSources(store: Store): Promise<string[]> {
  const { rows } = await sql<{ source: string }>`
    WITH RECURSIVE found(source) AS (
      SELECT min(source) FROM prunewatch.queue
      UNION ALL
      SELECT (SELECT min(source) FROM prunewatch.queue WHERE source > found.source) FROM found WHERE source IS NOT NULL
    )
    SELECT source FROM found WHERE source IS NOT NULL`.execute(store);
  return rows.map(({ source }) => source);
}

/** Takes the source's next samples that nobody holds, in their order. */
export async function claimSamples(
  store: Store,
  { source, limit, leaseSeconds, urgentOnly, retriesAlone }: Claim,
): Promise<Sample[]> {
  const { rows } = await sql<ClaimedRow>`
    WITH next AS (
      SELECT sample_id, row_number() OVER line = 1 OR max(attempts) OVER line = 0 AS may_go
      FROM (${nextInLine(source, limit, urgentOnly)} FOR UPDATE SKIP LOCKED) AS locked
      WINDOW line AS (ORDER BY urgent DESC, sample_id DESC)
    ), claim AS (
      UPDATE prunewatch.queue SET available_at = ${after(leaseSeconds)}, attempts = attempts + 1
      WHERE sample_id = ANY (ARRAY(SELECT sample_id FROM next ${retriesAlone ? sql`WHERE may_go` : sql``}))
      RETURNING sample_id, attempts, urgent
    )
    SELECT span.*, attempts, (SELECT replay FROM prunewatch_private.replays WHERE sample_id = claim.sample_id)
    FROM claim, LATERAL (SELECT * FROM prunewatch.sampled_spans WHERE sample_id = claim.sample_id LIMIT 1) AS span
    ORDER BY urgent DESC, claim.sample_id DESC`.execute(store);
  return rows.map(toSample);
}

export async function readUpcoming(store: Store, source: string, limit: number): Promise<Upcoming[]> {
  const { rows } = await sql<Upcoming>`
    SELECT replay, snapshot, count FROM (
      SELECT max(next.sample_id) AS sample_id, snapshot, count(*)
      FROM (${nextInLine(source, limit)}) AS next,
        LATERAL (SELECT * FROM prunewatch.sampled_spans WHERE sample_id = next.sample_id LIMIT 1) AS span
      GROUP BY snapshot, query_hash
    ) AS shapes JOIN prunewatch_private.replays USING (sample_id)`.execute(store);
  return rows;
}

/** Keeps the samples from others for `seconds` from now: to renew their leases, or to try again later. */
export async function holdSamples(store: Store, leases: Lease[], seconds: number): Promise<void> {
  await sql`UPDATE prunewatch.queue SET available_at = ${after(seconds)} WHERE ${heldBy(leases)}`.execute(store);
}

/** Gives the samples back as if they had not been claimed. */
export async function releaseSamples(store: Store, leases: Lease[]): Promise<void> {
  if (leases.length === 0) return;
  await sql`UPDATE prunewatch.queue SET available_at = now(), attempts = attempts - 1 WHERE ${heldBy(leases)}`.execute(
    store,
  );
}

function toSample(row: ClaimedRow): Sample {
  return {
    sampleId: row.sample_id,
    attempts: row.attempts,
    traceId: row.trace_id,
    queryHash: row.query_hash,
    source: row.source ?? "",
    table: row.table_name ?? undefined,
    service: row.service ?? undefined,
    startedAt: row.started_at,
    replay: row.replay,
    obstacle: row.obstacle_reason ? { reason: row.obstacle_reason, detail: row.obstacle_detail ?? "" } : undefined,
    reported: {
      snapshot: row.snapshot ?? undefined,
      checksum: row.checksum ?? undefined,
      order: row.order_checksum ?? undefined,
      rows: row.rows_returned ?? undefined,
      engineVersion: row.engine_version ?? undefined,
    },
  };
}
