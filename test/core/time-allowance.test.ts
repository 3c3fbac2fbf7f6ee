import { afterEach, expect, test, vi } from "vitest";
import { TimeAllowance } from "../../src/core/time-allowance.js";

afterEach(() => vi.useRealTimers());

test("work that never lets up gets its share of the clock, after the burst", () => {
  vi.useFakeTimers();
  const allowance = new TimeAllowance(0.1, 60_000);
  let worked = 0;
  for (let second = 0; second < 36_000; second++) {
    const works = allowance.available;
    vi.advanceTimersByTime(1000);
    if (works) allowance.spend(1000);
    if (works) worked++;
  }
  expect(Math.abs(worked - (3600 + 60))).toBeLessThanOrEqual(1);
});
