import { hash } from "node:crypto";
import { isSampled } from "../core/sampling.js";
import type { Span } from "../core/span.js";
import type { Candidate } from "../store/record-spans.js";

export interface Sampling {
  rate: number;
  cooldownSeconds: number;
}

/** What the query skipped plays no part: a filter that was wrongly decided at planning shows no skips at all. */
export function asCandidate(span: Span, { rate }: Sampling): Candidate {
  // A span that cannot be replayed must not use up the turn of one that can.
  const kind = [span.source, span.table, span.queryHash, span.layoutVersion, span.obstacle?.reason];
  return {
    span,
    chosenByRate: isSampled(span.traceId, span.spanId, rate),
    firstKey: hash("sha256", JSON.stringify(kind), "base64url"),
  };
}
