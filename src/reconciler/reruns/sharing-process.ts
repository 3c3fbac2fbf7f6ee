import type { Source } from "../../core/source.js";
import type { Outcome } from "../../core/verdict.js";
import type { SharingRequest } from "../../engines/engine.js";
import { RerunProcess } from "../rerun-process.js";
import type { Verification } from "../verify.js";

/** A reference that reads less than this spends its time on other things than decoding. */
const LEAST_BYTES = 2 ** 20;
/** Attempts to share that save nothing may take this much of the time of the reruns themselves. */
const WASTE = 0.1;
/** Copies that have given no match for this long are freed. */
const UNUSED_MS = 30_000;

/**
 * Verifies on copies of the data that many queries share, where it has them. A copy can only ever give a match: any other
 * verdict comes from the files, with the whole budget.
 */
export class SharingProcess extends RerunProcess {
  /** Whose query it last verified, and when. */
  sourceName?: string;
  usedAt = Number.NEGATIVE_INFINITY;
  /** Of the last rerun on files that was large enough to gain by sharing. */
  private plainMs = 0;
  private couldHaveGained = false;
  /** The time that went into sharing, and has not yet been won back. */
  private debtMs = 0;
  private copiesUsedAt = 0;

  get wantsToShare(): boolean {
    return this.couldHaveGained && this.debtMs <= 0;
  }

  async share(source: Source, waiting: SharingRequest["waiting"]): Promise<void> {
    const { process, scratch } = this;
    const start = performance.now();
    const hadCopies = process.holdsData;
    process.holdsData = true;
    process.holdsData = await process.run("share", { source, waiting, scratch }, source.budget).catch(() => false);
    this.couldHaveGained = false;
    this.usedAt = performance.now();
    this.debtMs = this.usedAt - start;
    if (!hadCopies) this.copiesUsedAt = this.usedAt;
  }

  override async verify(verification: Verification): Promise<Outcome> {
    if (verification.source.name !== this.sourceName) this.turnTo(verification.source);
    const start = performance.now();
    const shared = this.process.holdsData ? await super.verify({ ...verification, shared: true }) : undefined;
    const outcome = shared?.verdict === "match" ? shared : await this.verifyOnFiles(verification);
    this.usedAt = performance.now();
    const elapsed = this.usedAt - start;
    this.debtMs -= outcome === shared ? Math.max(0, this.plainMs - elapsed) : WASTE * elapsed;
    if (outcome === shared) this.copiesUsedAt = this.usedAt;
    else if (this.process.holdsData && start - this.copiesUsedAt > UNUSED_MS) this.process.kill();
    if ((outcome.reference?.bytes_opened ?? 0) >= LEAST_BYTES) {
      this.couldHaveGained = true;
      this.plainMs = elapsed;
    }
    return outcome;
  }

  /** Copies count against the budget of the source that they were made for. */
  private turnTo({ name }: Source): void {
    if (this.process.holdsData) this.process.kill();
    this.sourceName = name;
    this.couldHaveGained = false;
  }

  private async verifyOnFiles(verification: Verification): Promise<Outcome> {
    const wasBesideCopies = this.process.holdsData;
    const outcome = await super.verify(verification);
    const ranOutOfMemory = outcome.reason === "over_budget" && outcome.engine_message !== null;
    const lostProcess = outcome.verdict === "inconclusive" && !this.process.holdsData;
    if (!wasBesideCopies || !(ranOutOfMemory || lostProcess)) return outcome;
    this.process.kill();
    return super.verify(verification);
  }
}
