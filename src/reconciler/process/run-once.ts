import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { firstLineOf, UsageError } from "../../core/errors.js";
import type { Budget } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { JobProcess } from "./job-process.js";
import type { Jobs } from "./jobs.js";

/**
 * Runs a job that somebody is waiting for, in a process and a scratch folder that end with it. It rejects with
 * `Inconclusive` at a limit, and with the job's own message as a UsageError.
 */
export async function runOnce<Name extends "layout" | "advise">(
  name: Name,
  input: Omit<Jobs[Name]["input"], "scratch">,
  limits: Pick<Budget, "seconds" | "memoryBytes">,
  signal?: AbortSignal,
): Promise<Jobs[Name]["result"]> {
  signal?.throwIfAborted();
  const process = new JobProcess();
  const scratch = mkdtempSync(join(tmpdir(), `prunewatch-${name}-`));
  const abandon = (): void => process.close();
  signal?.addEventListener("abort", abandon);
  try {
    return await process.run(name, { ...input, scratch } as Jobs[Name]["input"], limits);
  } catch (error) {
    if (!(error instanceof Inconclusive) || error.reason === "over_budget") throw error;
    const message = firstLineOf(error.engineMessage ?? error);
    throw new UsageError(/^\w+$/.test(message) ? `${error.message} (${message})` : message);
  } finally {
    signal?.removeEventListener("abort", abandon);
    process.close();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
