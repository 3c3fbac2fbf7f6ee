import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../../../core/errors.js";
import type { Progress } from "../../../dashboards/backfills/routes.js";
import { fetchReport } from "../../api-client.js";

/** Longer than a restart, with the lease of a reconciler that was killed. */
const PATIENCE_MS = 60_000;
const SLOWEST_POLL_MS = 1000;
const NOTICE_MS = 2000;

export const pathOf = (id: string, rest = ""): string => `/api/backfills/${encodeURIComponent(id)}${rest}`;

/** Waits while the reconciler is at the request, also through a restart of the service. */
export async function untilDone(url: string, id: string, first: Progress): Promise<Progress> {
  const start = Date.now();
  let [now, heardAt, toldAt] = [first, start, start];
  while (now.phase === "beginning" || now.phase === "ending") {
    await sleep(Math.min(10 + (Date.now() - start) / 20, SLOWEST_POLL_MS));
    const answer = await fetchReport<Progress>(url, pathOf(id, "/progress"), "phase").catch((error: Error) => error);
    if (!(answer instanceof Error)) {
      if (answer.progress && answer.progress !== now.progress && Date.now() - toldAt > NOTICE_MS) {
        console.error(`${answer.progress}…`);
        toldAt = Date.now();
      }
      now = answer;
      if (now.attended) heardAt = Date.now();
    }
    if (Date.now() - heardAt < PATIENCE_MS) continue;
    if (answer instanceof Error) throw answer;
    throw new UsageError(`No reconciler has taken up backfill ${id}. Start one on this store, and repeat the command.`);
  }
  return now;
}
