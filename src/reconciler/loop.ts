import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../core/errors.js";
import type { Log } from "../core/log.js";

const RETRY_MS = 2000;

/** Repeats a step until it is stopped. The step gives the milliseconds to wait before the next, and may fail. */
export class Loop {
  private readonly stopping = new AbortController();
  private readonly finished: Promise<void>;

  constructor(name: string, step: () => Promise<number>, log: Log) {
    const { signal } = this.stopping;
    const repeat = async (): Promise<void> => {
      while (!signal.aborted) {
        const pause = await step().catch((error: unknown) => {
          if (!signal.aborted) log.error({ error: messageOf(error) }, `${name} failed and will try again`);
          return RETRY_MS;
        });
        if (pause > 0) await sleep(pause, undefined, { signal }).catch(() => {});
      }
    };
    this.finished = Promise.resolve().then(repeat);
  }

  get isStopping(): boolean {
    return this.stopping.signal.aborted;
  }

  /** `interrupt` makes the step that is under way end soon. */
  async stop(interrupt: () => void): Promise<void> {
    this.stopping.abort();
    interrupt();
    await this.finished;
  }
}
