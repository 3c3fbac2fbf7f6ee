import type { Log } from "../../core/log.js";
import { DEFAULT_BUDGET, type Source } from "../../core/source.js";
import type { Store } from "../../store/schema.js";
import { readBacklogs, shedSamples } from "../../store/shed.js";
import { Loop } from "../loop.js";

const INTERVAL_MS = 1000;
const WARNING_INTERVAL_MS = 60_000;

/** Keeps each source's backlog within its budget, whatever its lane is doing. */
export class Shedder {
  private readonly warnedAt = new Map<string, number>();
  private readonly loop: Loop;

  constructor(
    private readonly store: Store,
    private readonly sources: Map<string, Source>,
    private readonly log: Log,
  ) {
    this.loop = new Loop("the shedding of samples", () => this.step(), log);
  }

  stop(): Promise<void> {
    return this.loop.stop(() => {});
  }

  private async step(): Promise<number> {
    let isBehind = false;
    for (const { source, samples } of await readBacklogs(this.store)) {
      const { backlog } = this.sources.get(source)?.budget ?? DEFAULT_BUDGET;
      const shed = samples > backlog ? await shedSamples(this.store, source, backlog) : 0;
      if (shed === 0) continue;
      isBehind ||= samples - shed > backlog;
      if (Date.now() - (this.warnedAt.get(source) ?? 0) < WARNING_INTERVAL_MS) continue;
      this.warnedAt.set(source, Date.now());
      this.log.warn({ source, backlog }, "the backlog is full, and its oldest samples are being shed");
    }
    return isBehind ? 1 : INTERVAL_MS;
  }
}
