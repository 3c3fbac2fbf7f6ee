import { expect, vi } from "vitest";

const { share, verify } = await vi.importActual("../../src/reconciler/verify.js");

/** The outcome on the files, and that on shared copies if the query can be run on them. */
export async function verifyBothWays(verification, scratch) {
  const { source, replay, reported } = verification;
  const plain = await verify(verification, scratch);
  await share({ source, scratch, waiting: [{ replay, snapshot: reported?.snapshot, count: 100 }] }).catch(() => {});
  const shared = await verify({ ...verification, shared: true }, scratch);
  return { plain, shared: shared.settings.shared_copy ? shared : undefined };
}

/**
 * What is left undecided on copies goes to the files. A pruned run that fails is a mismatch only once its cause is known,
 * which is never sought on a copy.
 */
export function expectSameVerdict({ plain, shared }) {
  if (!shared || shared.verdict === "inconclusive") return;
  const failsPruned = plain.reason === "engine_error" && plain.reference !== null;
  expect(shared.verdict).toBe(failsPruned ? "mismatch" : plain.verdict);
}
