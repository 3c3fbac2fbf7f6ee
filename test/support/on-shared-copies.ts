// Set-up for the project `shared-copies`: every verdict that a test asks for is reached a second time, on copies.
import { afterAll, expect, vi } from "vitest";

const compared = vi.hoisted(() => []);

vi.mock("../../src/reconciler/verify.js", async () => {
  const { expectSameVerdict, verifyBothWays } = await import("./both-ways.js");
  return {
    async verify(verification, scratch) {
      const outcomes = await verifyBothWays(verification, scratch);
      expectSameVerdict(outcomes);
      compared.push(outcomes);
      return outcomes.plain;
    },
  };
});

afterAll(() => {
  const decided = compared.filter(({ plain }) => plain.verdict !== "inconclusive");
  const same = decided.filter(({ plain, shared }) => shared?.verdict === plain.verdict);
  console.info(`${same.length} of ${decided.length} verdicts were reached on copies too`);
  expect(same.length / decided.length).toBeGreaterThan(0.75);
});
