import { abandon, readJobs } from "../../store/backfills/jobs.js";
import { SERVICE } from "../../store/backfills/ledger.js";
import type { Watch } from "../../store/backfills/watches.js";
import { watchArrivals } from "./arrivals.js";
import { readBaseline } from "./baseline.js";
import { begin } from "./begin.js";
import { type Desk, keepProblem, TableProblem } from "./desk.js";
import { end } from "./end.js";
import { lookForFixes } from "./fix.js";
import { noteUndeclared } from "./undeclared.js";

/** While appends have to be read before they can be compacted. */
const GUARDING_SECONDS = 0.2;
/** The shares of the clock that go to listing a large table. */
const GUARDING_SHARE = 0.2;
const IDLE_SHARE = 0.02;

export interface TurnOptions {
  abandonAfterSeconds: number;
  idleSeconds: number;
}

/** Does all that is due on one table, and updates the watch's snapshot. Gives the seconds until the next turn. */
export async function takeTurn(desk: Desk, watch: Watch, options: TurnOptions): Promise<number> {
  const { store, table } = desk;
  const [request] = await readJobs(store, table, ["beginning", "ending"]);
  if (request) {
    await (request.phase === "beginning" ? begin : end)(desk, request);
    watch.snapshot = null;
    return 0;
  }

  const open = await readJobs(store, table, ["open"]);
  const overdue = open.find(({ since }) => Date.now() - since.getTime() > 1000 * options.abandonAfterSeconds);
  if (overdue && (await abandon(store, overdue, SERVICE, "It was still open after backfills.abandon_after."))) {
    desk.log.warn({ backfill: overdue.id, source: table.source, table: table.table_name }, "backfill abandoned");
    return 0;
  }

  const guarding = open.filter(({ declaration }) => declaration.expect_unchanged || declaration.where !== null);
  const start = performance.now();
  // A table that cannot be listed is the audit's to report. Its files are not known to have gone.
  const listing = await desk.list(watch.snapshot).catch(keepProblem);
  const seconds = (performance.now() - start) / 1000;
  if (listing !== "unchanged" && !(listing instanceof TableProblem)) {
    for (const { id } of guarding) {
      await readBaseline(store, id)
        .then((backfill) => watchArrivals(desk, backfill, listing))
        .catch(keepProblem);
    }
    if (open.length === 0) await noteUndeclared(desk, listing);
    const isWaiting = open.length === 0 && (await lookForFixes(desk, listing));
    const isSettled = listing.files.every(({ state }) => state !== "fresh");
    watch.snapshot = isSettled && !isWaiting ? listing.snapshot : null;
  }
  // The first listing also waits for the process to start.
  const steady = listing === "unchanged" ? seconds : Math.max(0, seconds - 1);
  return guarding.length > 0
    ? Math.max(GUARDING_SECONDS, steady / GUARDING_SHARE)
    : Math.max(options.idleSeconds, steady / IDLE_SHARE);
}
