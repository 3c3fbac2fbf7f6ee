import { readArrivals, recordArrivals } from "../../store/backfills/files.js";
import { dividingPredicate, type OpenBackfill } from "./baseline.js";
import type { ListedFile, Listing } from "./child/list.js";
import { type Desk, keepProblem, TableProblem } from "./desk.js";
import { measure } from "./measure.js";
import { type Scope, scopeOf } from "./scope.js";
import { type MeasuredFile, without } from "./table-file.js";

export function scopeNow(desk: Desk, backfill: OpenBackfill, { files }: Listing): Promise<Scope> {
  return scopeOf(
    desk,
    [...backfill.partitions, ...files],
    backfill.types,
    backfill.predicate,
    backfill.neighbours,
  ).catch((error: unknown) => {
    // The engine's message may quote the predicate's literals.
    keepProblem(error);
    throw new TableProblem("--where cannot be applied to the values of a new partition.");
  });
}

/** Reads those of `files` that have come since `begin` and were not read yet. Gives all that have come, in their order. */
export async function readNewFiles(
  desk: Desk,
  backfill: OpenBackfill,
  scope: Scope,
  files: ListedFile[],
): Promise<MeasuredFile[]> {
  const { id, types } = backfill;
  const known = await readArrivals<MeasuredFile>(desk.store, id);
  const unread = without(files, [...backfill.files, ...known]).sort((a, b) => a.written_at.localeCompare(b.written_at));
  const read = await measure(desk, unread, { backfill: id, types, scope, predicate: dividingPredicate(backfill) });
  if (read.length === 0) return known;
  // What was read of a file that has changed since may be of either version. Gone is not changed: it was read whole.
  const now = new Map((await desk.list()).files.map(({ path, version }) => [path, version]));
  await recordArrivals(
    desk.store,
    id,
    read.filter(({ all, path, version }) => all && (now.get(path) ?? version) === version),
  );
  return [...known, ...read];
}

/** An append has to be read while it is there: once it is compacted, nothing else can tell its rows from a change. */
export async function watchArrivals(desk: Desk, backfill: OpenBackfill, listing: Listing): Promise<void> {
  const paths = new Set(backfill.files.map(({ path }) => path));
  const added = listing.files.filter(({ path, state }) => state !== "unfinished" && !paths.has(path));
  if (added.length === 0) return;
  const scope = await scopeNow(desk, backfill, listing);
  const open = new Set(backfill.neighbours.flatMap(({ id, isOpen }) => (isOpen ? id : [])));
  await readNewFiles(
    desk,
    backfill,
    scope,
    added.filter((file) => !scope.sharedWith(file)?.some((id) => open.has(id))),
  );
}
