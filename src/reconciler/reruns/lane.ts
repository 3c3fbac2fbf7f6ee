import { messageOf } from "../../core/errors.js";
import type { Log } from "../../core/log.js";
import type { Source } from "../../core/source.js";
import { Inconclusive, type Outcome } from "../../core/verdict.js";
import { claimSamples, holdSamples, readUpcoming, releaseSamples, type Sample } from "../../store/queue.js";
import { type Decision, recordVerdicts } from "../../store/record-verdicts.js";
import { readTimeAhead, spendTime } from "../../store/rerun-time.js";
import type { Store } from "../../store/schema.js";
import { applyVerdicts } from "../incidents/from-verdict.js";
import type { ProcessPool } from "./process-pool.js";
import { LEASE_SECONDS } from "./settle.js";
import type { SharingProcess } from "./sharing-process.js";

const RENEW_MS = 5000;
const MAX_ATTEMPTS = 3;
const RETRY_SECONDS = 2;
/** Long enough for new credentials to arrive. */
const RETRY_REFUSED_SECONDS = 60;
const FIRST_OUTAGE_PAUSE_MS = 400;
const MAX_OUTAGE_PAUSE_MS = 30_000;
/** No rerun of a batch starts later than this, so that verdicts are soon stored and a new first is soon seen. */
const BATCH_MS = 300;
const MAX_BATCH = 64;
const LOOK_AHEAD = 256;
/** How far reruns may get ahead of `budget.share`. The last part is kept for firsts and incident samples. */
const AHEAD_SECONDS = { any: 45, urgent: 60 };

/** Reruns one source's samples, one at a time, and claims and records them in batches. */
export class Lane {
  private working?: Promise<void>;
  private batchSize = 1;
  private restsUntil = 0;
  private outagePauseMs = 0;

  constructor(
    private readonly store: Store,
    private readonly source: Source,
    private readonly pool: ProcessPool,
    private readonly log: Log,
  ) {}

  /** It then works until it may claim no more. */
  wake(): void {
    this.working ??= this.work().finally(() => {
      this.working = undefined;
    });
  }

  /** Once the pool is closed, this waits for the lane to give its samples back. */
  async finish(): Promise<void> {
    await this.working;
  }

  /** With a share of 1, each reconciler may work all the time. */
  private get isRationed(): boolean {
    return this.source.budget.share < 1;
  }

  private async work(): Promise<void> {
    const { pool, source } = this;
    try {
      while (Date.now() >= this.restsUntil && (await pool.lend(source.name, (reruns) => this.takeTurn(reruns))));
    } catch (error) {
      this.restsUntil = Date.now() + 1000 * RETRY_SECONDS;
      if (pool.isClosed) return;
      this.log.error({ source: source.name, error: messageOf(error) }, "the reconciler failed and will try again");
    }
  }

  /** False if there was nothing that it could do. */
  private async takeTurn(reruns: SharingProcess): Promise<boolean> {
    const { store, source, pool } = this;
    if (pool.isClosed) return false;
    const ahead = this.isRationed ? await readTimeAhead(store, source) : 0;
    if (ahead >= AHEAD_SECONDS.urgent) return false;
    const claim = { source: source.name, limit: this.batchSize, urgentOnly: ahead >= AHEAD_SECONDS.any };
    const samples = await claimSamples(store, { ...claim, leaseSeconds: LEASE_SECONDS, retriesAlone: true });
    if (samples.length === 0) return false;
    const start = performance.now();
    await this.conclude(samples, await this.decideSome(samples, reruns));
    if (reruns.wantsToShare && !pool.isClosed) await this.shareAmongUpcoming(reruns);
    if (this.isRationed) await spendTime(store, source, (performance.now() - start) / 1000);
    return true;
  }

  /** Decides the first of the samples, as many as the batch has time for. */
  private async decideSome(samples: Sample[], reruns: SharingProcess): Promise<Decision[]> {
    // If a renewal fails the leases may run out, and then the verdicts are refused and another attempt is made.
    const renewal = setInterval(() => holdSamples(this.store, samples, LEASE_SECONDS).catch(() => {}), RENEW_MS);
    const end = performance.now() + BATCH_MS;
    const decisions: Decision[] = [];
    try {
      for (const sample of samples) {
        const outcome = await this.decide(sample, reruns);
        if (this.pool.isClosed || outcome.outage === "unreachable") break;
        decisions.push({ sample, outcome });
        if (outcome.verdict === "mismatch" || performance.now() > end) break;
      }
    } finally {
      clearInterval(renewal);
    }
    this.batchSize = Math.min(MAX_BATCH, performance.now() > end ? decisions.length + 1 : 2 * this.batchSize);
    return decisions;
  }

  private async decide({ replay, attempts, reported }: Sample, reruns: SharingProcess): Promise<Outcome> {
    if (!replay) return new Inconclusive("not_replayable", "The replay text has been erased.").toOutcome();
    if (attempts > MAX_ATTEMPTS)
      return new Inconclusive(
        "engine_error",
        "It was taken three times, and its last holder died or lost the store.",
      ).toOutcome();
    const outcome = await reruns.verify({ source: this.source, replay: JSON.parse(replay), reported });
    this.noteReach(outcome);
    return outcome;
  }

  private async conclude(claimed: Sample[], decisions: Decision[]): Promise<void> {
    const { store, source } = this;
    const recorded = await recordVerdicts(
      store,
      decisions.filter((decision) => !isWorthAnotherTry(decision)),
      (transaction, some) => applyVerdicts(transaction, source, some),
    );
    for (const { sample, outcome } of recorded.filter(({ outcome }) => outcome.verdict === "mismatch")) {
      const { sampleId, queryHash, traceId } = sample;
      this.log.warn({ sampleId, source: source.name, queryHash, traceId, detail: outcome.detail }, "mismatch");
    }
    for (const { sample, outcome } of decisions.filter(isWorthAnotherTry)) {
      const seconds = outcome.outage === "refused" ? RETRY_REFUSED_SECONDS : RETRY_SECONDS;
      await holdSamples(store, [sample], seconds * sample.attempts);
    }
    await releaseSamples(store, claimed.slice(decisions.length));
  }

  private async shareAmongUpcoming(reruns: SharingProcess): Promise<void> {
    const upcoming = await readUpcoming(this.store, this.source.name, LOOK_AHEAD);
    const waiting = upcoming.map(({ replay, snapshot, count }) => ({
      replay: JSON.parse(replay),
      snapshot: snapshot ?? undefined,
      count,
    }));
    if (waiting.length > 0) await reruns.share(this.source, waiting);
  }

  /** An engine that is down is left alone for ever longer pauses, and its samples wait in the queue. */
  private noteReach({ outage, engine_message: error }: Outcome): void {
    const [source, wasDown] = [this.source.name, this.outagePauseMs > 0];
    const isDown = outage === "unreachable";
    this.outagePauseMs = isDown ? Math.min(2 * this.outagePauseMs || FIRST_OUTAGE_PAUSE_MS, MAX_OUTAGE_PAUSE_MS) : 0;
    this.restsUntil = Date.now() + this.outagePauseMs;
    if (isDown && !wasDown) this.log.error({ source, error }, "the engine cannot be reached; its samples wait");
    if (wasDown && !isDown) this.log.info({ source }, "the engine answers again");
  }
}

/** These count as attempts: the query may be what brought the engine down, and a refusal may be of its files alone. */
function isWorthAnotherTry({ sample, outcome }: Decision): boolean {
  return (outcome.reason === "data_changed" || outcome.outage !== undefined) && sample.attempts < MAX_ATTEMPTS;
}
