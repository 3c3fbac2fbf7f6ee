import type { Budget } from "../core/source.js";
import { Inconclusive } from "../core/verdict.js";

/** Killing the rerun's process does not stop a server, so each statement carries the time that is left. */
export class Deadline {
  private end = 0;

  constructor(private readonly budget: Budget) {
    this.renew();
  }

  renew(): void {
    this.end = performance.now() + this.budget.seconds * 1000;
  }

  /** Never 0, which engines take for no limit. */
  get millisecondsLeft(): number {
    return Math.max(1, Math.ceil(this.end - performance.now()));
  }

  passed(engineMessage: string): Inconclusive {
    return new Inconclusive(
      "over_budget",
      `The engine stopped it at budget.time, ${this.budget.seconds} s.`,
      engineMessage,
    );
  }
}
