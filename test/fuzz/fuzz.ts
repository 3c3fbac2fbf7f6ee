import { hash } from "node:crypto";
import { expect, test } from "vitest";

// FUZZ_TIMES=100 FUZZ_SEED=7 npx vitest run --project embedded test/fuzz
const TIMES = Number(process.env.FUZZ_TIMES ?? 1);
export const SEED = Number(process.env.FUZZ_SEED ?? 1);
/** No input here reaches a megabyte. This leaves room for garbage that has not been collected yet. */
const MOST_GROWTH_MB = 200;

/** What a slip in a parser says, as opposed to a check. */
export const SLIP =
  /Cannot read|is not a function|is not iterable|allocation|Invalid \w+ length|call stack|regular expression/;

export class Random {
  constructor(private state: number) {}

  below(limit: number) {
    this.state = (this.state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return Math.floor((((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32) * limit);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  bytes(most: number) {
    // Small bytes make lengths, widths and types that lead further into a parser.
    return Uint8Array.from({ length: this.below(most) }, () => this.below(this.pick([2, 16, 256])));
  }
}

/** A test that calls `attempt` many times. It fails if that throws, hangs, or takes much memory. */
export function fuzz(name: string, rounds: number, attempt: (random: Random) => unknown) {
  test(name, { timeout: 60_000 * TIMES }, async () => {
    for (let round = 0; round < rounds * TIMES; round++) {
      const before = process.resourceUsage();
      try {
        await attempt(new Random(hash("sha256", `${name} ${SEED} ${round}`, "buffer").readInt32LE()));
        const after = process.resourceUsage();
        expect((after.maxRSS - before.maxRSS) / 1024, "megabytes").toBeLessThan(MOST_GROWTH_MB);
        // Only a run by hand is timed.
        if (TIMES > 1) expect((after.userCPUTime - before.userCPUTime) / 1e6, "seconds").toBeLessThan(1);
      } catch (error) {
        throw new Error(`Round ${round} of seed ${SEED} failed.`, { cause: error });
      }
    }
  });
}

/** Runs a parser that may refuse its input, but only with an error of the given class and in words of its own. */
export async function orRefusal(refusal, parse) {
  try {
    return await parse();
  } catch (error) {
    if (![refusal].flat().some((one) => error instanceof one) || SLIP.test(error.message)) throw error;
    return undefined;
  }
}
