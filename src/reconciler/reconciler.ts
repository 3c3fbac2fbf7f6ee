import type { Log } from "../core/log.js";
import type { Source } from "../core/source.js";
import { readQueuedSources } from "../store/queue.js";
import type { Store } from "../store/schema.js";
import { Loop } from "./loop.js";
import { Lane } from "./reruns/lane.js";
import { ProcessPool } from "./reruns/process-pool.js";
import { settleWithoutRerun } from "./reruns/settle.js";
import { Shedder } from "./reruns/shedder.js";

const POLL_MS = 200;

/** Records a verdict for each sample. Every source has a lane of its own. Any number can share a store. */
export class Reconciler {
  private readonly pool = new ProcessPool();
  private readonly lanes: Map<string, Lane>;
  private readonly shedder: Shedder;
  private readonly loop: Loop;

  constructor(
    private readonly store: Store,
    sources: Map<string, Source>,
    log: Log,
  ) {
    this.lanes = new Map([...sources].map(([name, source]) => [name, new Lane(store, source, this.pool, log)]));
    this.shedder = new Shedder(store, sources, log);
    this.loop = new Loop("the reconciler", () => this.step(), log);
  }

  /** Reruns that are under way are dropped, and their samples go back to the queue. */
  async stop(): Promise<void> {
    await Promise.all([this.loop.stop(() => this.pool.close()), this.shedder.stop()]);
    await Promise.all([...this.lanes.values()].map((lane) => lane.finish()));
  }

  /** One look at the queue serves all lanes, so an idle source costs nothing. */
  private async step(): Promise<number> {
    this.pool.endIdle();
    let hasMore = false;
    for (const name of await readQueuedSources(this.store)) {
      const lane = this.lanes.get(name);
      if (lane) lane.wake();
      else if (await settleWithoutRerun(this.store, name)) hasMore = true;
    }
    // Never 0: the embedded store answers without I/O, so the collector would get no turn.
    return hasMore ? 1 : POLL_MS;
  }
}
