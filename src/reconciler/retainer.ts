import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Log } from "../core/log.js";
import type { Retention } from "../core/retention.js";
import { agreeOnRetention } from "../store/retention/agree.js";
import { applyRetention } from "../store/retention/apply-retention.js";
import type { Store } from "../store/schema.js";
import { takeTurn } from "../store/turns.js";
import { Loop } from "./loop.js";

const DAY = 86_400;
const TURN_SECONDS = 300;
const IDLE_MS = 60_000;
const REST_MS = 20;

const OVERRULED = "a longer retention stays in force until a day after the last reconciler that has it stops";

/** Deletes what has expired. Of all reconcilers, one takes a turn at it every few minutes. */
export class Retainer {
  private readonly loop: Loop;

  constructor(store: Store, configured: Retention, cooldownSeconds: number, log: Log) {
    let hasWarned = false;
    const step = async (): Promise<number> => {
      const retention = await agreeOnRetention(store, configured);
      if (!hasWarned && !isDeepStrictEqual(retention, configured)) {
        log.warn({ spans_days: retention.spansSeconds / DAY, rollups_days: retention.rollupsSeconds / DAY }, OVERRULED);
        hasWarned = true;
      }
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
