import { type ChildProcess, fork } from "node:child_process";
import { createRequire } from "node:module";
import { formatBytes } from "../../core/format.js";
import type { Budget } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import type { Jobs, Reply } from "./jobs.js";

const ENTRY = createRequire(import.meta.url).resolve("#job-process");
/** For Node itself and the comparison of rows, on top of the engine's budget. */
const OVERHEAD_BYTES = 768 * 2 ** 20;
/** All that an engine needs. Tokens and database addresses stay out of the process that runs untrusted SQL. */
const INHERITED_VARIABLES = /^(PATH|TZ|LANG|LC_\w+|(DY)?LD_LIBRARY_PATH|SYSTEMROOT)$/i;
/** Where the AWS SDK looks for credentials and an endpoint. No SQL that passes the guard can read a variable. */
const STORAGE_VARIABLES = /^(AWS_\w+|HOME|NODE_EXTRA_CA_CERTS)$/;

/**
 * Runs jobs one at a time in a child process. An engine cannot be interrupted inside a single function call, and false
 * metadata can crash it, so killing the process is the only limit that always holds.
 */
export class JobProcess {
  isClosed = false;
  /** The process holds data for later jobs, so it is not replaced for having grown. It ends with the process. */
  holdsData = false;
  private child?: ChildProcess;

  /** Rejects with `Inconclusive`. A job that has given an interim result gets its time again for the rest. */
  run<Name extends keyof Jobs>(
    name: Name,
    input: Jobs[Name]["input"],
    { seconds, memoryBytes }: Pick<Budget, "seconds" | "memoryBytes">,
  ): Promise<Jobs[Name]["result"]> {
    type Result = Jobs[Name]["result"];
    if (this.isClosed) return Promise.reject(new Inconclusive("engine_error", "The service is stopping."));
    const child = this.child?.connected ? this.child : this.start();
    return new Promise((resolve, reject) => {
      let soFar: Result | undefined;
      let hasGrown = false;
      const finish = (failure?: Inconclusive): void => {
        clearTimeout(timer);
        child.off("message", onReply).off("exit", onExit).off("error", onExit);
        // Memory that one job leaves behind must not count against the next.
        if (failure || (hasGrown && !this.holdsData)) this.kill();
        if (soFar) resolve(soFar);
        else reject(failure);
      };
      const stop = (limit: string): void => finish(new Inconclusive("over_budget", `It was stopped at ${limit}.`));
      const onReply = (reply: Reply<Result>): void => {
        if ("residentBytes" in reply) {
          hasGrown ||= reply.residentBytes > OVERHEAD_BYTES / 2;
          if (reply.residentBytes > memoryBytes + OVERHEAD_BYTES) stop(`budget.memory, ${formatBytes(memoryBytes)}`);
        } else if ("interim" in reply) {
          soFar = reply.interim;
          timer.refresh();
        } else if ("result" in reply) {
          soFar = reply.result;
          finish();
        } else {
          finish(new Inconclusive("engine_error", "It failed.", reply.error));
        }
      };
      const onExit = (cause: unknown, signal?: string | null): void =>
        finish(new Inconclusive("engine_error", "Its process ended early.", String(signal ?? cause)));
      const timer = setTimeout(() => stop(`budget.time, ${seconds} s`), seconds * 1000);
      child.on("message", onReply).on("exit", onExit).on("error", onExit).send({ name, input });
    });
  }

  /** A job that is under way fails, and so does any later one. */
  close(): void {
    this.isClosed = true;
    this.kill();
  }

  /** The next job gets a new process. */
  kill(): void {
    this.holdsData = false;
    this.child?.kill("SIGKILL");
    this.child = undefined;
  }

  private start(): ChildProcess {
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name) || STORAGE_VARIABLES.test(name)),
    );
    this.child = fork(ENTRY, {
      env,
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    return this.child;
  }
}
