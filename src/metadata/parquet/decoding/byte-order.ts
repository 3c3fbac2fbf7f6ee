import type { Values } from "./values.js";

// The unsigned order of byte strings, taken four bytes at a time. Arguments name values by their index in the batch.

const LOWEST_WORD = 1 << 31;
const HIGHEST_WORD = ~LOWEST_WORD;

/** Four bytes as an integer that sorts as they do. Those from `end` on count as zeros. */
function wordAt(view: DataView, at: number, end: number): number {
  if (at + 4 <= end) return view.getInt32(at) ^ LOWEST_WORD;
  let word = 0;
  for (let next = at, shift = 24; next < end; next++, shift -= 8) word |= view.getUint8(next) << shift;
  return word ^ LOWEST_WORD;
}

export function compareBytes({ view, starts, ends }: Values, a: number, b: number): number {
  const endA = ends[a] as number;
  const endB = ends[b] as number;
  let atA = starts[a] as number;
  let atB = starts[b] as number;
  for (; atA < endA && atB < endB; atA += 4, atB += 4) {
    const wordA = wordAt(view, atA, endA);
    const wordB = wordAt(view, atB, endB);
    if (wordA !== wordB) return wordA < wordB ? -1 : 1;
  }
  return endA - atA - (endB - atB);
}

/** The length of the whole words that two values start with alike. */
export function sharedWordBytes({ view, starts, ends }: Values, a: number, b: number): number {
  const startA = starts[a] as number;
  const startB = starts[b] as number;
  const shorter = Math.min((ends[a] as number) - startA, (ends[b] as number) - startB);
  let shared = 0;
  while (shared + 4 <= shorter && view.getInt32(startA + shared) === view.getInt32(startB + shared)) shared += 4;
  return shared;
}

/**
 * An integer that never falls as the value rises: the word after the first `shared` bytes of `model`, or an end of the
 * scale for a value that starts otherwise.
 */
export function sortKey({ view, starts, ends }: Values, index: number, model: number, shared: number): number {
  const start = starts[index] as number;
  const end = ends[index] as number;
  for (let i = 0, modelStart = starts[model] as number; i < shared; i += 4) {
    const word = wordAt(view, start + i, end);
    const expected = view.getInt32(modelStart + i) ^ LOWEST_WORD;
    if (word !== expected) return word < expected ? LOWEST_WORD : HIGHEST_WORD;
  }
  return wordAt(view, start + shared, end);
}
