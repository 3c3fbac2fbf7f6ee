import { isSampled } from "../core/sampling.js";
import type { Span } from "../core/span.js";
import { queryKey } from "../store/incidents/failed-queries.js";
import type { SpanRecorder } from "../store/record-spans.js";
import type { Candidate } from "../store/samples.js";
import { vetReplay } from "./read-replay.js";

export interface Sampling {
  rate: number;
  cooldownSeconds: number;
}

/**
 * `awaited` has the keys of the queries that incidents wait for, by query hash. What a query skipped plays no part: a
 * filter that was wrongly decided at planning shows no skips at all.
 */
export function candidatesAmong(
  spans: Span[],
  rate: number,
  awaited: Map<string, Set<string>>,
  recorder: SpanRecorder,
): Candidate[] {
  const candidates: Candidate[] = [];
  for (const span of spans) {
    const isByRate = isSampled(span.traceId, span.spanId, rate);
    const keys = awaited.get(span.queryHash);
    if (!isByRate && !keys && !recorder.mayBeFirst(span)) continue;
    vetReplay(span);
    const isAwaited = span.replay !== undefined && keys?.has(queryKey(span.service, span.replay));
    candidates.push({
      span,
      chosenBy: isByRate ? "rate" : isAwaited ? "incident" : undefined,
      mayBeFirst: recorder.mayBeFirst(span),
    });
  }
  return candidates;
}
