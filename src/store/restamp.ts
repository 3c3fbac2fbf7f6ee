import { sql } from "kysely";
import type { Span } from "../core/span.js";
import type { Store } from "./schema.js";

const MAX_AHEAD_MS = 10 * 60_000;
/** A span that was too far ahead can be nearer when it is sent again, so these are looked up too. */
export const SUSPECT_AHEAD_MS = 5000;

/**
 * Gives its time of arrival to each span whose start is unset, far ahead, or older than spans are kept. A span that is
 * sent again gets the time that it was stored under, and so counts once.
 */
export async function restamp(store: Store, spans: Span[], now: number, retentionSeconds: number): Promise<void> {
  const oldest = now - 1000 * retentionSeconds;
  const isOutside = ({ startedAt }: Span, aheadMs: number): boolean =>
    startedAt.getTime() < oldest || startedAt.getTime() > now + aheadMs;
  const suspects = spans.filter((span) => isOutside(span, SUSPECT_AHEAD_MS));
  if (suspects.length === 0) return;
  const claims = suspects.map((span, place) => ({
    place,
    trace_id: span.traceId,
    span_id: span.spanId,
    claimed: span.startedAt,
    wrong: isOutside(span, MAX_AHEAD_MS),
  }));
  const sent = sql`json_to_recordset(${JSON.stringify(claims)}::text::json)
    AS sent(place integer, trace_id text, span_id text, claimed timestamptz, wrong boolean)`;
  await sql`
    INSERT INTO prunewatch.restamped (trace_id, span_id, started_at)
    SELECT trace_id, span_id, ${new Date(now)} FROM ${sent}
    LEFT JOIN LATERAL (SELECT true AS stored FROM prunewatch.spans
      WHERE (started_at, trace_id, span_id) = (claimed, sent.trace_id, sent.span_id) LIMIT 1) AS earlier ON true
    WHERE wrong AND stored IS NULL ORDER BY trace_id, span_id
    ON CONFLICT DO NOTHING`.execute(store);
  const { rows } = await sql<{ place: number; started_at: Date }>`
    SELECT place, started_at FROM ${sent} JOIN prunewatch.restamped USING (trace_id, span_id)`.execute(store);
  for (const { place, started_at } of rows) (suspects[place] as Span).startedAt = started_at;
}
