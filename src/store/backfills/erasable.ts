import { randomBytes } from "node:crypto";
import { remember } from "../../core/remember.js";

/** Paths hold partition values, and so may an engine's message. */
const ERASABLE_KEYS = new Set(["path", "partition", "file", "data_file", "problem"]);

const ERASED = "(erased)";

/** Moves all that may be a value from the data out of the evidence, and leaves a number in its place. */
export function splitEvidence(whole: unknown, values: unknown): { evidence: string; body: string } {
  const numbers = new Map<string, number>();
  const evidence = JSON.stringify(whole, (key, value: unknown) =>
    ERASABLE_KEYS.has(key) && typeof value === "string" ? remember(numbers, value, () => numbers.size) : value,
  );
  // Without a salt, a value could be guessed from its digest after it has been erased.
  return {
    evidence,
    body: JSON.stringify({ salt: randomBytes(16).toString("hex"), names: [...numbers.keys()], values }),
  };
}

export function joinEvidence(evidence: string, body: string | null): unknown {
  const names: string[] = body === null ? [] : JSON.parse(body).names;
  return JSON.parse(evidence, (key, value: unknown) =>
    ERASABLE_KEYS.has(key) && typeof value === "number" ? (names[value] ?? ERASED) : value,
  );
}
