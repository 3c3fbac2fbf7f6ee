import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Share, ShareResult } from "./job.js";

/** A `ShareAuditor` on another thread. It answers in the order in which it was asked. */
export class WorkerThread {
  private readonly worker = new Worker(createRequire(import.meta.url).resolve("#audit-worker"), { execArgv: [] });
  private readonly waiting: { resolve(results: ShareResult[]): void; reject(error: Error): void }[] = [];

  constructor() {
    this.worker.on("message", (results: ShareResult[]) => this.waiting.shift()?.resolve(results));
    this.worker.on("error", (error) => this.waiting.shift()?.reject(error));
  }

  audit(shares: Share[]): Promise<ShareResult[]> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.worker.postMessage(shares);
    });
  }

  stop(): void {
    void this.worker.terminate();
  }
}
