import pLimit from "p-limit";
import { SharingProcess } from "./sharing-process.js";

/** Each may take its source's whole `budget.memory`, so this bounds a reconciler however many sources it has. */
const PROCESSES = 4;
/** Then a process ends, and with it any shared copies. */
const IDLE_MS = 30_000;

/** Lends a few processes to the lanes, in the order in which they ask. */
export class ProcessPool {
  isClosed = false;
  private readonly all = Array.from({ length: PROCESSES }, () => new SharingProcess());
  private readonly free = new Set(this.all);
  private readonly inOrder = pLimit(PROCESSES);

  lend<Result>(source: string, use: (reruns: SharingProcess) => Promise<Result>): Promise<Result> {
    return this.inOrder(async () => {
      const reruns = this.bestFor(source);
      this.free.delete(reruns);
      return use(reruns).finally(() => this.free.add(reruns));
    });
  }

  endIdle(): void {
    for (const { process, usedAt } of this.free) if (performance.now() - usedAt > IDLE_MS) process.kill();
  }

  /** Reruns that are under way fail. */
  close(): void {
    this.isClosed = true;
    for (const reruns of this.all) reruns.close();
  }

  /** The one that has the source's copies and downloads, or else the one whose own will be missed least. */
  private bestFor(source: string): SharingProcess {
    const free = [...this.free];
    return free.find(({ sourceName }) => sourceName === source) ?? free.reduce((a, b) => (b.usedAt < a.usedAt ? b : a));
  }
}
