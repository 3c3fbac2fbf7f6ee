import { EventEmitter, once } from "node:events";
import { availableParallelism } from "node:os";
import type { FileAudit } from "../../core/finding.js";
import type { ShareAuditor } from "./audit-share.js";
import { concludeJob } from "./conclude-job.js";
import { isRemote, type Job, type Share, type ShareResult } from "./job.js";
import { WorkerThread } from "./worker-thread.js";

export interface RunOptions {
  /** At most this many, the calling thread among them. By default one for each core, up to 8. */
  threads?: number;
  /** Called with the size of each stretch of a file that is done. */
  onAdvance?: (bytes: number) => void;
}

type Auditor = Pick<ShareAuditor, "audit">;

// Work is measured in bytes of file. Opening a file and reading its footer costs about as much as this many.
const WORK_PER_FILE = 2 ** 16;
const WORK_PER_BATCH = 2 ** 22;
/** Less than this is done before a thread has started. */
const WORK_PER_THREAD = 2 ** 24;
const MOST_SHARES = 256;
/** Batches of objects that each thread fetches while it audits another. */
const DOWNLOADS_AHEAD = 3;

/** Yields each job's result as it finishes. Large files are split between threads, and small ones go in batches. */
export async function* runJobs(jobs: Job[], options: RunOptions): AsyncGenerator<FileAudit> {
  const work = jobs.reduce((sum, { file }) => sum + file.size + WORK_PER_FILE, 0);
  const threads = Math.min(options.threads ?? Math.min(availableParallelism(), 8), Math.ceil(work / WORK_PER_THREAD));
  const workers = Array.from({ length: threads - 1 }, () => new WorkerThread());
  const unfinished = new Map<Job, ShareResult[]>();
  try {
    // Loaded only now, while the workers start.
    const { ShareAuditor } = await import("./audit-share.js");
    // A worker is kept a batch ahead, since this thread may be busy when it finishes one.
    const own = new ShareAuditor();
    const ahead = isRemote(jobs.map((job) => ({ job })))
      ? Array(DOWNLOADS_AHEAD)
          .fill([...workers, own])
          .flat()
      : [];
    const idle: Auditor[] = [...workers, ...workers, own, ...ahead];
    for await (const [shares, results] of distribute(batchesOf(jobs), idle)) {
      for (const [index, { job, of }] of shares.entries()) {
        const done = [...(unfinished.get(job) ?? []), results[index] as ShareResult];
        unfinished.set(job, done);
        options.onAdvance?.(job.file.size / of);
        if (done.length < of) continue;
        unfinished.delete(job);
        yield await concludeJob(job, done);
      }
    }
  } finally {
    for (const worker of workers) worker.stop();
  }
}

/** Hands out a batch only while the consumer asks for results, so that they cannot pile up. */
async function* distribute(batches: Iterator<Share[]>, idle: Auditor[]): AsyncGenerator<[Share[], ShareResult[]]> {
  const settled: { auditor: Auditor; shares: Share[]; results: Promise<ShareResult[]> }[] = [];
  const events = new EventEmitter();
  let running = 0;
  for (;;) {
    for (const auditor of idle.splice(0)) {
      const { done, value: shares } = batches.next();
      if (done) break;
      const results = auditor.audit(shares);
      const settle = (): void => {
        settled.push({ auditor, shares, results });
        events.emit("settled");
      };
      results.then(settle, settle);
      running++;
    }
    if (running === 0) return;
    if (settled.length === 0) await once(events, "settled");
    for (const { auditor, shares, results } of settled.splice(0)) {
      running--;
      idle.push(auditor);
      yield [shares, await results];
    }
  }
}

function* batchesOf(jobs: Job[]): Generator<Share[]> {
  let batch: Share[] = [];
  let work = 0;
  for (const job of jobs) {
    const of = Math.max(1, Math.min(Math.floor(job.file.size / WORK_PER_BATCH), MOST_SHARES));
    for (let index = 0; index < of; index++) {
      batch.push({ job, index, of });
      work += job.file.size / of + WORK_PER_FILE;
      if (work < WORK_PER_BATCH) continue;
      yield batch;
      batch = [];
      work = 0;
    }
  }
  if (batch.length > 0) yield batch;
}
