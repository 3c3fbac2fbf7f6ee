import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Share, ShareResult } from "./job.js";

/** A `ShareAuditor` on another thread. It answers in the order in which it was asked. */
export class WorkerThread {
  private readonly worker = new Worker(createRequire(import.meta.url).resolve("#audit-worker"), { execArgv: [] });
  private readonly waiting: { resolve(results: ShareResult[]): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;

  constructor() {
    this.worker.on("message", (results: ShareResult[]) => this.waiting.shift()?.resolve(results));
    this.worker.on("error", (error) => {
      this.failure = error;
      for (const { reject } of this.waiting.splice(0)) reject(error);
    });
  }

  audit(shares: Share[]): Promise<ShareResult[]> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.worker.postMessage(shares);
    });
  }

  stop(): void {
    void this.worker.terminate();
  }
}
