import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../core/log.js";
import type { Retention } from "../core/retention.js";
import { takeTurn } from "../store/alerts/turns.js";
import { applyRetention } from "../store/retention/apply-retention.js";
import type { Store } from "../store/schema.js";
import { Loop } from "./loop.js";

const TURN_SECONDS = 300;
const IDLE_MS = 60_000;
const REST_MS = 20;

/** Deletes what has expired. Of all reconcilers, one takes a turn at it every few minutes. */
export class Retainer {
  private readonly loop: Loop;

  constructor(store: Store, retention: Retention, cooldownSeconds: number, log: Log) {
    const step = async (): Promise<number> => {
      if (!(await takeTurn(store, "retention", TURN_SECONDS))) return IDLE_MS;
      for await (const _ of applyRetention(store, retention, cooldownSeconds)) {
        if (this.loop.isStopping) break;
        await sleep(REST_MS);
      }
      return IDLE_MS;
    };
    this.loop = new Loop("retention", step, log);
  }

  stop(): Promise<void> {
    return this.loop.stop(() => {});
  }
}
