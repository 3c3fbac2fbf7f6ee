import { randomUUID } from "node:crypto";
import { messageOf } from "../../core/errors.js";
import type { Log } from "../../core/log.js";
import { hasFiles, type Source } from "../../core/source.js";
import { holdSource, releaseSources } from "../../store/auditors.js";
import type { Store } from "../../store/schema.js";
import { Loop } from "../loop.js";
import { JobProcess } from "../process/job-process.js";
import { SourceAuditor } from "./source-auditor.js";

const LEASE_SECONDS = 15;
const RENEW_MS = 5000;
const SURVEY_INTERVAL_MS = 2000;

/** Audits each source's files as they change, beside the reruns and in a process of its own. */
export class Auditor {
  private readonly holder = randomUUID();
  private readonly process = new JobProcess();
  private readonly auditors: SourceAuditor[];
  private readonly loop: Loop;

  constructor(
    private readonly store: Store,
    sources: Map<string, Source>,
    private readonly log: Log,
    private readonly intervalMs = SURVEY_INTERVAL_MS,
  ) {
    const audited = [...sources.values()].filter((source) => source.budget.auditShare > 0 && hasFiles(source));
    this.auditors = audited.map((source) => new SourceAuditor(source, store, this.process, log));
    this.loop = new Loop("the audit", () => this.step(), log);
  }

  async stop(): Promise<void> {
    await this.loop.stop(() => this.process.close());
    // If the store is away, the leases run out by themselves.
    await releaseSources(this.store, this.holder).catch(() => {});
  }

  private async step(): Promise<number> {
    let hasMore = false;
    for (const auditor of this.auditors.filter(({ allowance }) => allowance.available)) {
      const source = auditor.source.name;
      const hold = (): Promise<boolean> => holdSource(this.store, source, this.holder, LEASE_SECONDS);
      if (this.loop.isStopping || !(await hold())) continue;
      // If a renewal fails, the worst that follows is that another reconciler reads some files too.
      const renewal = setInterval(() => hold().catch(() => {}), RENEW_MS);
      try {
        hasMore = (await auditor.round()) || hasMore;
      } catch (error) {
        if (!this.loop.isStopping)
          this.log.error({ source, error: messageOf(error) }, "the audit failed and will try again");
      } finally {
        clearInterval(renewal);
      }
    }
    return hasMore ? 1 : this.intervalMs;
  }
}
