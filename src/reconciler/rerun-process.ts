import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Inconclusive, Outcome } from "../core/verdict.js";
import { JobProcess } from "./process/job-process.js";
import type { Verification } from "./verify.js";

/** Verifies queries one at a time, each within its source's budget. */
export class RerunProcess {
  private readonly process = new JobProcess();

  async verify(verification: Verification): Promise<Outcome> {
    const scratch = await mkdtemp(join(tmpdir(), "prunewatch-rerun-"));
    return this.process
      .run("verify", { ...verification, scratch }, verification.source.budget)
      .catch((failure: Inconclusive) => ({
        ...failure.toOutcome(),
        detail: `The rerun did not finish. ${failure.message}`,
      }))
      .finally(() => rm(scratch, { recursive: true, force: true, maxRetries: 3 }));
  }

  close(): void {
    this.process.close();
  }
}
