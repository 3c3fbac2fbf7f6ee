import { setTimeout as sleep } from "node:timers/promises";
import { SETTLE_MS } from "../audit/unit.js";
import type { ListedFile, Listing } from "./child/list.js";
import type { Desk } from "./desk.js";
import { without } from "./table-file.js";

const ATTEMPTS = 3;
const WRITER_WAIT_MS = 5000;
const WRITER_POLL_MS = 250;

/** Waits a little for the files that are being written now. Gives the paths of all that are there now. */
export async function letWritersFinish(desk: Desk): Promise<Set<string>> {
  const deadline = Date.now() + WRITER_WAIT_MS;
  let { files } = await desk.list();
  const paths = new Set(files.map(({ path }) => path));
  const isBeingWritten = ({ path, state, written_at }: ListedFile): boolean =>
    state === "unfinished" && paths.has(path) && Date.now() - Date.parse(written_at) < WRITER_WAIT_MS;
  while (Date.now() < deadline && files.some(isBeingWritten))
    ({ files } = await sleep(WRITER_POLL_MS).then(() => desk.list()));
  return paths;
}

/**
 * Does `work` on a listing, and again if one of the files that it `reliesOn` changed meanwhile. Files that come later
 * are appends, and do not count. Gives the last result, and the files that would not hold still for it.
 */
export async function onStillFiles<Result>(
  desk: Desk,
  work: (listing: Listing) => Promise<Result>,
  reliesOn: (result: Result, listing: Listing) => ListedFile[],
): Promise<{ result: Result; listing: Listing; moved: ListedFile[] }> {
  let listing = await desk.list();
  for (let attempt = 1; ; attempt++) {
    // A write within the same tick of the clock would not show, so nothing is read until that tick is over.
    const fresh = listing.files.filter(({ state }) => state === "fresh");
    const newest = fresh.reduce((latest, { written_at }) => Math.max(latest, Date.parse(written_at)), 0);
    await sleep(Math.max(0, Math.min(newest + SETTLE_MS - Date.now(), SETTLE_MS)));
    const result = await work(listing);
    const next = await desk.list(listing.snapshot);
    const moved = next === "unchanged" ? [] : without(reliesOn(result, listing), next.files);
    if (next === "unchanged" || moved.length === 0 || attempt === ATTEMPTS) return { result, listing, moved };
    listing = next;
  }
}
