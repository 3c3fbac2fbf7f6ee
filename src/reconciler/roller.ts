import { setImmediate as yieldTurn } from "node:timers/promises";
import type { Log } from "../core/log.js";
import { mergeMarks, rollUpPeriod } from "../store/rollups.js";
import type { Store } from "../store/schema.js";
import { Loop } from "./loop.js";

const IDLE_MS = 2000;
const BURST_MS = 500;
const SETTLE_SECONDS = 15;

/** Keeps up the sums that dashboards read. While it is behind, it rests between bursts of work. */
export class Roller {
  private readonly loop: Loop;

  constructor(store: Store, log: Log) {
    const step = async (): Promise<number> => {
      const start = performance.now();
      await mergeMarks(store);
      while (await rollUpPeriod(store, SETTLE_SECONDS)) {
        const worked = performance.now() - start;
        if (worked > BURST_MS) return Math.min(worked, IDLE_MS);
        // The embedded store answers without I/O, and the collector needs the thread too.
        await yieldTurn();
      }
      return IDLE_MS;
    };
    this.loop = new Loop("the rollup", step, log);
  }

  stop(): Promise<void> {
    return this.loop.stop(() => {});
  }
}
