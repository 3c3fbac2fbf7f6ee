import type { Log } from "../../core/log.js";
import type { Source } from "../../core/source.js";
import type { Outcome } from "../../core/verdict.js";
import { clearQuery, type FailedQuery, readFailedQuery } from "../../store/incidents/failed-queries.js";
import { readClaims, recordRanges } from "../../store/incidents/files.js";
import {
  claimRecheck,
  type Progress,
  recheckIn,
  recordProgress,
  type Unresolved,
} from "../../store/incidents/resolve.js";
import { covers, readPauses } from "../../store/pauses.js";
import type { Store } from "../../store/schema.js";
import { Loop } from "../loop.js";
import { JobProcess } from "../process/job-process.js";
import { RerunProcess } from "../rerun-process.js";

const POLL_MS = 500;
const RECHECK_SECONDS = 30;
/** One incident's queries are rerun for this long at a time. */
const TURN_MS = 5000;

/** Visits each open incident: to read the ranges of its files, and to rerun its queries where no audit can show a fix. */
export class Rechecker {
  private jobs = new JobProcess();
  private reruns = new RerunProcess();
  private readonly loop: Loop;

  constructor(
    private readonly store: Store,
    private readonly sources: Map<string, Source>,
    log: Log,
  ) {
    this.loop = new Loop("the recheck of incidents", () => this.step(), log);
  }

  stop(): Promise<void> {
    return this.loop.stop(() => this.endProcesses());
  }

  private endProcesses(): void {
    this.jobs.close();
    this.reruns.close();
  }

  private async step(): Promise<number> {
    const incident = await claimRecheck(this.store, [...this.sources.keys()], RECHECK_SECONDS);
    const source = this.sources.get(incident?.source ?? "");
    if (!incident || !source || this.loop.isStopping) return POLL_MS;
    // Visits are rare, so no process is kept between them.
    this.jobs = new JobProcess();
    this.reruns = new RerunProcess();
    const start = performance.now();
    try {
      await this.readRanges(incident, source);
      const progress = await this.lookForFix(incident, source);
      if (progress && !this.loop.isStopping) await recordProgress(this.store, incident, progress);
    } finally {
      this.endProcesses();
    }
    const rest = (performance.now() - start) / 1000 / source.budget.share;
    if (rest > RECHECK_SECONDS) await recheckIn(this.store, incident.id, rest);
    return 1;
  }

  private async readRanges({ id }: Unresolved, source: Source): Promise<void> {
    for (const { key, path, findings, ranges } of await readClaims(this.store, id)) {
      if (ranges) continue;
      const columns = [...new Set(findings.flatMap(({ column }) => column ?? []))];
      // The findings stand without their picture.
      const found = await this.jobs.run("ranges", { source, key, path, columns }, source.budget).catch(() => []);
      if (!this.loop.isStopping) await recordRanges(this.store, id, key, found === "gone" ? [] : found);
    }
  }

  /** Undefined where that is the audit's job. */
  private async lookForFix(incident: Unresolved, source: Source): Promise<Progress | undefined> {
    if (incident.files.length > 0 && source.budget.auditShare > 0) return undefined;
    for (const { key, path } of incident.files) {
      const found = await this.jobs.run("ranges", { source, key, path, columns: [] }, source.budget);
      if (found !== "gone") return { open: "A file with false claims is still there." };
    }
    const deadline = performance.now() + TURN_MS;
    do {
      const failed = await readFailedQuery(this.store, incident.id);
      if (failed?.cleared) return { fixed: incident.cause === "unreproduced" ? APPLICATION_PASSES : RERUNS_PASS };
      if (!failed?.replay) return { open: "A query that failed has been erased, so it has to be sampled again." };
      if (incident.cause === "unreproduced") return { open: AWAITS_APPLICATION };
      if (covers(await readPauses(this.store), source.name)) return { open: PAUSED };
      const doubt = doubtOf(
        await this.reruns.verify({ source, replay: JSON.parse(failed.replay), insists: true }),
        failed,
      );
      if (doubt) return { open: doubt };
      await clearQuery(this.store, incident.id, failed);
    } while (performance.now() < deadline);
    return { open: "The queries that failed are being rerun, and so far they match." };
  }
}

const PAUSED = "Reruns are paused, so the queries that failed cannot be tried again.";
const RERUNS_PASS = "Each query that failed now matches its reference.";
const APPLICATION_PASSES = "The application has run the queries that failed again, and got the reference result.";
const AWAITS_APPLICATION = "Only the application's answer was wrong, so it has to run the queries that failed again.";

/** Why a rerun of a query that failed does not show a fix. */
function doubtOf({ verdict, reason, snapshot, engine_version }: Outcome, failed: FailedQuery): string | undefined {
  if (verdict === "mismatch") return "A query that failed still does.";
  if (verdict === "inconclusive") return `The rerun of a query that failed is inconclusive (${reason}).`;
  if (engine_version !== failed.engine_version) {
    if (failed.application_version === null || failed.application_version !== failed.engine_version) return undefined;
    return `A query that failed matches on ${engine_version}, but the application still runs ${failed.engine_version}.`;
  }
  if (snapshot === null || snapshot !== failed.snapshot) return undefined;
  return "A query that failed matches now, but neither its data nor the engine has changed.";
}
