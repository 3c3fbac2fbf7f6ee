import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Inconclusive, Outcome } from "../core/verdict.js";
import { JobProcess } from "./process/job-process.js";
import type { Verification } from "./verify.js";

/** Verifies queries one at a time, each within its source's budget. */
export class RerunProcess {
  private readonly process = new JobProcess();
  private scratch?: string;

  async verify(verification: Verification): Promise<Outcome> {
    // A cleaner of temporary files may have removed it.
    if (!this.scratch || !existsSync(this.scratch)) this.scratch = mkdtempSync(join(tmpdir(), "prunewatch-rerun-"));
    try {
      return await this.process.run("verify", { ...verification, scratch: this.scratch }, verification.source.budget);
    } catch (error) {
      const failure = error as Inconclusive;
      this.removeScratch();
      return { ...failure.toOutcome(), detail: `The rerun did not finish. ${failure.message}` };
    }
  }

  close(): void {
    this.process.close();
    this.removeScratch();
  }

  private removeScratch(): void {
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true, maxRetries: 3 });
    this.scratch = undefined;
  }
}
