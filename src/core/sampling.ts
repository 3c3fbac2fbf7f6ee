import { hash } from "node:crypto";

export const DEFAULT_SAMPLE_RATE = 0.01;

/** How long after the first query of a shape the next one is taken as a first again. */
export const DEFAULT_COOLDOWN_SECONDS = 3600;

/**
 * Depends on the span's ids alone, so every collector and the client choose the same spans. The ids are hashed because
 * trace samplers keep spans by the value of theirs.
 */
export function isSampled(traceId: string, spanId: string, rate: number): boolean {
  return Number.parseInt(hash("sha256", traceId + spanId).slice(0, 12), 16) / 2 ** 48 < rate;
}
