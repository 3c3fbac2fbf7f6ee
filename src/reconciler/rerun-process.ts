import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Inconclusive, Outcome } from "../core/verdict.js";
import { JobProcess } from "./process/job-process.js";
import type { Verification } from "./verify.js";

/** Verifies queries one at a time, each within its source's budget. */
export class RerunProcess {
  readonly process = new JobProcess();
  private folder?: string;

  /** The only place where the process may write. */
  get scratch(): string {
    if (this.process.isClosed) return "";
    // A cleaner of temporary files may have removed it.
    if (!this.folder || !existsSync(this.folder)) this.folder = mkdtempSync(join(tmpdir(), "prunewatch-rerun-"));
    return this.folder;
  }

  async verify(verification: Verification): Promise<Outcome> {
    const { scratch } = this;
    try {
      return await this.process.run("verify", { ...verification, scratch }, verification.source.budget);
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
    if (this.folder) rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
    this.folder = undefined;
  }
}
