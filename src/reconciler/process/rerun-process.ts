import { type ChildProcess, fork } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatBytes } from "../../core/format.js";
import { Inconclusive, type Outcome } from "../../core/verdict.js";
import type { Verification } from "../verify.js";
import type { Job, Reply } from "./messages.js";

const ENTRY = createRequire(import.meta.url).resolve("#rerun-process");
/** For Node itself and the comparison of rows, on top of the engine's budget. */
const OVERHEAD_BYTES = 768 * 2 ** 20;
/** All that an engine needs. Tokens and database addresses stay out of the process that runs untrusted SQL. */
const INHERITED_VARIABLES = /^(PATH|TZ|LANG|LC_\w+|(DY)?LD_LIBRARY_PATH|SYSTEMROOT)$/i;

/**
 * Runs verifications one at a time in a child process. An engine cannot be interrupted inside a single function call,
 * and false metadata can crash it, so killing the process is the only limit that always holds.
 */
export class RerunProcess {
  private child?: ChildProcess;

  async verify(verification: Verification): Promise<Outcome> {
    const scratch = await mkdtemp(join(tmpdir(), "prunewatch-rerun-"));
    try {
      return await this.supervise({ verification, scratch });
    } finally {
      await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  /** A verification that is under way ends as `engine_error`. */
  close(): void {
    this.child?.kill("SIGKILL");
    this.child = undefined;
  }

  private supervise(job: Job): Promise<Outcome> {
    const { seconds, memoryBytes } = job.verification.source.budget;
    const child = this.child?.connected ? this.child : this.start();
    return new Promise((resolve) => {
      const finish = (outcome: Outcome): void => {
        clearTimeout(timer);
        child.off("message", onReply).off("exit", onExit).off("error", onExit);
        resolve(outcome);
      };
      const abort = (failure: Inconclusive): void => {
        this.close();
        finish(failure.toOutcome());
      };
      const stop = (limit: string): void =>
        abort(new Inconclusive("over_budget", `The rerun was stopped at ${limit}.`));
      const onReply = (reply: Reply): void => {
        if ("outcome" in reply) finish(reply.outcome);
        else if (reply.residentBytes > memoryBytes + OVERHEAD_BYTES) stop(`budget.memory, ${formatBytes(memoryBytes)}`);
      };
      const onExit = (cause: unknown, signal?: string | null): void =>
        abort(
          new Inconclusive("engine_error", "The engine's process ended during the rerun.", String(signal ?? cause)),
        );
      const timer = setTimeout(() => stop(`budget.time, ${seconds} s`), seconds * 1000);
      child.on("message", onReply).on("exit", onExit).on("error", onExit).send(job);
    });
  }

  private start(): ChildProcess {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name)));
    this.child = fork(ENTRY, { env, execArgv: [], stdio: ["ignore", "ignore", "ignore", "ipc"] });
    return this.child;
  }
}
