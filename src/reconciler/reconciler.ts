import type { Log } from "../core/log.js";
import type { Source } from "../core/source.js";
import { TimeAllowance } from "../core/time-allowance.js";
import { Inconclusive, type Outcome } from "../core/verdict.js";
import { claimSample, holdSample, recordVerdict, releaseSample, type Sample } from "../store/queue.js";
import type { Store } from "../store/schema.js";
import { applyVerdict } from "./incidents/from-verdict.js";
import { Loop } from "./loop.js";
import { RerunProcess } from "./rerun-process.js";

const LEASE_SECONDS = 15;
const RENEW_MS = 5000;
const POLL_MS = 200;
const MAX_ATTEMPTS = 3;
const RETRY_SECONDS = 2;
const MAX_OUTAGE_PAUSE_MS = 30_000;
/** A source that has been idle may be worked on this long before its `budget.share` slows the reruns. */
const BURST_MS = 60_000;

/** Claims samples one at a time and records a verdict for each. Any number can share a store. */
export class Reconciler {
  private readonly process = new RerunProcess();
  private readonly allowances: Map<string, TimeAllowance>;
  private readonly outages = new Map<string, { pauseMs: number; until: number }>();
  private readonly loop: Loop;

  constructor(
    private readonly store: Store,
    private readonly sources: Map<string, Source>,
    private readonly log: Log,
  ) {
    this.allowances = new Map(
      [...sources].map(([name, { budget }]) => [name, new TimeAllowance(budget.share, BURST_MS)]),
    );
    this.loop = new Loop("the reconciler", () => this.step(), log);
  }

  /** A rerun that is under way is dropped, and its sample goes back to the queue. */
  stop(): Promise<void> {
    return this.loop.stop(() => this.process.close());
  }

  /** Gives the milliseconds to wait before the next step. */
  private async step(): Promise<number> {
    const resting = [...this.allowances]
      .filter(([name, { available }]) => !available || Date.now() < (this.outages.get(name)?.until ?? 0))
      .map(([name]) => name);
    const sample = await claimSample(this.store, LEASE_SECONDS, resting);
    if (!sample) return POLL_MS;
    const outcome = this.loop.isStopping ? undefined : await this.decide(sample);
    if (!outcome || this.loop.isStopping || outcome.outage === "unreachable") await releaseSample(this.store, sample);
    // An interrupted rerun counts as an attempt, since the query may be what brought the engine down.
    else if ((outcome.reason === "data_changed" || outcome.outage) && sample.attempts < MAX_ATTEMPTS) {
      await holdSample(this.store, sample, RETRY_SECONDS * sample.attempts);
    } else if ((await this.record(sample, outcome)) && outcome.verdict === "mismatch") {
      const { sampleId, source, queryHash, traceId } = sample;
      this.log.warn({ sampleId, source, queryHash, traceId, detail: outcome.detail }, "mismatch");
    }
    // The embedded store answers without I/O, so a run of samples that need no rerun would starve the collector.
    return sample.obstacle ? 1 : 0;
  }

  private record(sample: Sample, outcome: Outcome): Promise<boolean> {
    const source = this.sources.get(sample.source);
    return recordVerdict(
      this.store,
      sample,
      outcome,
      source && ((transaction) => applyVerdict(transaction, source, sample, outcome)),
    );
  }

  private async decide(sample: Sample): Promise<Outcome> {
    const source = this.sources.get(sample.source);
    const undecided = (...why: ConstructorParameters<typeof Inconclusive>): Outcome =>
      new Inconclusive(...why).toOutcome();
    if (sample.obstacle) return undecided(sample.obstacle.reason, sample.obstacle.detail);
    if (!source) return undecided("no_source", `The reconciler's configuration has no source named ${sample.source}.`);
    if (!sample.replay) return undecided("not_replayable", "The replay text has been erased.");
    if (sample.attempts > MAX_ATTEMPTS) return undecided("engine_error", "Each reconciler that took this sample died.");

    // If a renewal fails the lease may run out, and then the verdict is refused and another attempt is made.
    const renewal = setInterval(() => holdSample(this.store, sample, LEASE_SECONDS).catch(() => {}), RENEW_MS);
    const start = performance.now();
    try {
      const outcome = await this.process.verify({
        source,
        replay: JSON.parse(sample.replay),
        reported: sample.reported,
      });
      this.noteReach(source.name, outcome);
      return outcome;
    } finally {
      clearInterval(renewal);
      this.allowances.get(source.name)?.spend(performance.now() - start);
    }
  }

  /** An engine that is down is left alone for ever longer pauses, and its samples wait in the queue. */
  private noteReach(source: string, { outage, engine_message }: Outcome): void {
    const last = this.outages.get(source);
    if (outage === "unreachable") {
      const pauseMs = Math.min(2 * (last?.pauseMs ?? POLL_MS), MAX_OUTAGE_PAUSE_MS);
      this.outages.set(source, { pauseMs, until: Date.now() + pauseMs });
      if (!last) this.log.error({ source, error: engine_message }, "the engine cannot be reached; its samples wait");
    } else if (this.outages.delete(source)) this.log.info({ source }, "the engine answers again");
  }
}
