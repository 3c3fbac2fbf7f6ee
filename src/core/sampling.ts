import { avalanche } from "./checksum/murmur3.js";

const [FNV_OFFSET, FNV_PRIME] = [0x811c9dc5, 0x01000193];

export const DEFAULT_SAMPLE_RATE = 0.01;

/** How long after the first query of a shape the next one is taken as a first again. */
export const DEFAULT_COOLDOWN_SECONDS = 3600;

/**
 * Depends on the span's ids alone, so every collector and the client choose the same spans. The ids are hashed because
 * trace samplers keep spans by the value of theirs.
 */
export function isSampled(traceId: string, spanId: string, rate: number): boolean {
  return (avalanche(fnv1a(spanId, fnv1a(traceId, FNV_OFFSET))) >>> 0) / 2 ** 32 < rate;
}

function fnv1a(text: string, start: number): number {
  let hash = start;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), FNV_PRIME);
  return hash;
}
