import { hash } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import type { Span } from "../core/span.js";
import type { Store } from "./schema.js";

/** A span, with the ways in which it may become a sample. */
export interface Candidate {
  span: Span;
  /** `incident`: an open incident waits for the application to run this very query again. */
  chosenBy?: "rate" | "incident";
  mayBeFirst: boolean;
}

export type Kind = (string | undefined)[];

/**
 * Of the spans of one kind, the first is a sample, and then the first after each cooldown. A span that cannot be replayed
 * must not use up the turn of one that can.
 */
export function kindOf({ source, table, queryHash, layoutVersion, obstacle }: Span): Kind {
  return [source, obstacle?.reason, layoutVersion, table, queryHash];
}

const asJson = (rows: object[]): RawBuilder<unknown> => sql`json_to_recordset(${JSON.stringify(rows)}::text::json)`;

/** Queues the candidates that are chosen or first. Gives the time of the latest first of each kind. */
export async function recordSamples(
  transaction: Store,
  candidates: Candidate[],
  cooldownSeconds: number,
): Promise<[Kind, Date][]> {
  const contenders = candidates.filter(({ mayBeFirst }) => mayBeFirst);
  const claims = contenders.length > 0 ? await claimFirsts(transaction, contenders, cooldownSeconds) : [];
  const firsts = new Set(claims.filter(({ won }) => won).map(({ place }) => contenders[place]));
  const chosen = candidates.filter((candidate) => candidate.chosenBy || firsts.has(candidate));
  if (chosen.length > 0) await enqueue(transaction, chosen, firsts);
  return claims.map(({ place, seen_at }) => [kindOf((contenders[place] as Candidate).span), seen_at]);
}

interface Claim {
  place: number;
  won: boolean;
  seen_at: Date;
}

/** One claim for each kind. A clock that runs ahead cannot push the next first into the future. */
async function claimFirsts(store: Store, contenders: Candidate[], cooldownSeconds: number): Promise<Claim[]> {
  const seen = contenders.map(({ span }, place) => ({
    key: hash("sha256", JSON.stringify(kindOf(span)), "base64url"),
    place,
    id: span.traceId + span.spanId,
    at: span.startedAt,
  }));
  const cooldown = sql`make_interval(secs => ${cooldownSeconds})`;
  const { rows } = await sql<Claim>`
    WITH best AS (
      SELECT DISTINCT ON (key) key, place, least(at, now()) AS at, seen_at,
        coalesce(seen_at + ${cooldown} <= least(at, now()), true) AS due
      FROM ${asJson(seen)} AS span(key text, place integer, id text, at timestamptz)
      LEFT JOIN prunewatch.firsts USING (key)
      ORDER BY key, due DESC, span.at, id
    ), won AS (
      INSERT INTO prunewatch.firsts SELECT key, at FROM best WHERE due ORDER BY key
      ON CONFLICT (key) DO UPDATE SET seen_at = excluded.seen_at WHERE firsts.seen_at + ${cooldown} <= excluded.seen_at
      RETURNING key, seen_at
    )
    SELECT place, won.key IS NOT NULL AS won, coalesce(won.seen_at, best.seen_at, 'epoch') AS seen_at
    FROM best LEFT JOIN won USING (key)`.execute(store);
  return rows;
}

async function enqueue(store: Store, chosen: Candidate[], firsts: Set<Candidate | undefined>): Promise<void> {
  const samples = chosen.map((candidate) => {
    const { startedAt, traceId, spanId, obstacle, source, replay } = candidate.span;
    const chosen_by = firsts.has(candidate) ? "first" : candidate.chosenBy;
    return {
      started_at: startedAt,
      trace_id: traceId,
      span_id: spanId,
      chosen_by,
      source: obstacle ? "" : source,
      replay,
    };
  });
  const key = sql`started_at, trace_id, span_id`;
  await sql`
    WITH chosen AS (
      SELECT * FROM ${asJson(samples)}
        AS sample(started_at timestamptz, trace_id text, span_id text, chosen_by text, source text, replay text)
    ), sample AS (
      INSERT INTO prunewatch.samples (${key}, chosen_by) SELECT ${key}, chosen_by FROM chosen ORDER BY started_at
      RETURNING id, ${key}
    ), queued AS (
      INSERT INTO prunewatch.queue (sample_id, source) SELECT id, source FROM sample JOIN chosen USING (${key})
    )
    INSERT INTO prunewatch_private.replays
    SELECT id, replay FROM sample JOIN chosen USING (${key}) WHERE replay IS NOT NULL`.execute(store);
}
