import { type Check, verdictOf } from "../../core/backfill.js";
import { readExposure, withEarlier } from "../../store/backfills/exposure.js";
import { advance, type Job, readJobs, updateJob } from "../../store/backfills/jobs.js";
import { appendEntry, entryOf, readEntries, SERVICE } from "../../store/backfills/ledger.js";
import { readBaseline } from "./baseline.js";
import type { Listing } from "./child/list.js";
import { type Desk, keepProblem } from "./desk.js";
import { examine } from "./examine.js";

/** Looking again for a fix that is not there takes at most this share of the clock. */
const RECHECK_SHARE = 0.05;
/** After this long, only a backfill that passes makes it look again. */
const RECHECK_MS = 30 * 86_400_000;

/**
 * Makes again the checks that a backfill failed, once its table has changed. `passed` is a backfill that has just
 * done so. Gives whether any is waiting for its next turn.
 */
export async function lookForFixes(desk: Desk, listing: Listing, passed?: string): Promise<boolean> {
  const present = new Set(listing.units.map(({ key }) => key));
  let isWaiting = false;
  for (const job of await readJobs(desk.store, desk.table, ["faulty"])) {
    if (job.fault?.audits.some((key) => present.has(key))) continue;
    if (!passed && (job.rechecked_snapshot === listing.snapshot || Date.now() - job.since.getTime() > RECHECK_MS))
      continue;
    if (!passed && job.recheck_at > new Date()) {
      isWaiting = true;
      continue;
    }
    const start = Date.now();
    await recheck(desk, job, passed).catch(keepProblem);
    const recheck_at = new Date(Date.now() + (Date.now() - start) / RECHECK_SHARE);
    await updateJob(desk.store, job.id, { recheck_at, rechecked_snapshot: listing.snapshot, progress: null });
  }
  return isWaiting;
}

async function recheck(desk: Desk, { id, fault }: Job, passed: string | undefined): Promise<void> {
  const { store, table } = desk;
  const ended = entryOf(await readEntries(store, { backfill: id }), "ended")?.evidence;
  const earlier = ended?.exposure;
  if (!fault || !earlier) return;
  const { examination, census, appends } = await examine(desk, await readBaseline(store, id), fault);
  const impostors = new Set(fault.impostors);
  if (appends.some(({ version }) => impostors.has(version))) return;
  const { queries } = examination;
  // A later backfill answers for its own changes of content, but it cannot excuse those of this one.
  const checks = examination.checks.filter(({ name }) => name !== "content" || fault.content || !passed);
  const isRerun = fault.samples.length === 0 || queries.some(({ sample_id }) => fault.samples.includes(sample_id));
  if (verdictOf(checks) !== "passed" || (!isRerun && fault.audits.length === 0)) return;

  const shapes = [...ended.queries, ...earlier.shapes].map(({ query_hash }) => query_hash);
  const exposure = withEarlier(await readExposure(store, table, shapes, earlier.from), earlier);
  const summary = { by_backfill: passed ?? null, exposed_runs: exposure.runs };
  const entry = {
    ...table,
    backfill: id,
    actor: SERVICE,
    summary,
    evidence: { checks, queries, snapshot: census.snapshot, exposure },
  };
  await advance(store, id, ["faulty"], { phase: "closed" }, (transaction) =>
    appendEntry(transaction, { kind: "fixed", ...entry }),
  );
}

/** For the report of another backfill on the table. */
export async function noteUnfixed({ store, table }: Desk): Promise<Check[]> {
  return (await readJobs(store, table, ["faulty"])).map(({ id }) => ({
    name: "table",
    result: "not_checked",
    detail: `Backfill ${id} failed on this table, and no fix of it has been seen. This verdict does not clear it.`,
    places: [],
  }));
}
