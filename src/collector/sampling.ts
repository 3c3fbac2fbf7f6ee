import { isSampled } from "../core/sampling.js";
import type { Span } from "../core/span.js";
import { queryKey } from "../store/incidents/failed-queries.js";
import type { Candidate } from "../store/samples.js";
import type { SpanBatch } from "../store/span-batch.js";
import { vetReplay } from "./read-replay.js";

export interface Sampling {
  rate: number;
  cooldownSeconds: number;
}

/**
 * `awaited` has the keys of the queries that incidents wait for, by query hash. What a query skipped plays no part: a
 * filter that was wrongly decided at planning shows no skips at all.
 */
export function asCandidate(
  span: Span,
  rate: number,
  awaited: Map<string, Set<string>>,
  batch: SpanBatch,
): Candidate | undefined {
  const isByRate = isSampled(span.traceId, span.spanId, rate);
  const keys = awaited.get(span.queryHash);
  if (!isByRate && !keys && !batch.mayBeFirst(span)) return undefined;
  vetReplay(span);
  const isAwaited = span.replay !== undefined && keys?.has(queryKey(span.service, span.replay));
  const chosenBy = isAwaited ? "incident" : isByRate ? "rate" : undefined;
  return { span, chosenBy, mayBeFirst: batch.mayBeFirst(span) };
}
