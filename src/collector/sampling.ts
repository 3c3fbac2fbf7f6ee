import { hash } from "node:crypto";
import { isSampled } from "../core/sampling.js";
import type { Span } from "../core/span.js";
import { queryKey } from "../store/incidents/failed-queries.js";
import type { Candidate } from "../store/record-spans.js";

export interface Sampling {
  rate: number;
  cooldownSeconds: number;
}

/** What the query skipped plays no part: a filter that was wrongly decided at planning shows no skips at all. */
export function asCandidate(span: Span, { rate }: Sampling, awaited?: Set<string>): Candidate {
  // A span that cannot be replayed must not use up the turn of one that can.
  const kind = [span.source, span.table, span.queryHash, span.layoutVersion, span.obstacle?.reason];
  const isAwaited = span.replay !== undefined && awaited?.has(queryKey(span.service, span.replay));
  return {
    span,
    chosenBy: isSampled(span.traceId, span.spanId, rate) ? "rate" : isAwaited ? "incident" : undefined,
    firstKey: hash("sha256", JSON.stringify(kind), "base64url"),
  };
}
