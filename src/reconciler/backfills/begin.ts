import { randomUUID } from "node:crypto";
import { storable } from "../../core/text.js";
import type { ColumnTypes, FileContent } from "../../engines/content-reader.js";
import { keepContents } from "../../store/backfills/files.js";
import { addNeighbour, advance, type Job, readJobs, readWork, refuse, updateWork } from "../../store/backfills/jobs.js";
import { appendEntry, digestOf } from "../../store/backfills/ledger.js";
import type { Neighbour } from "../../store/backfills/schema.js";
import { countAttempt } from "./attempt.js";
import { type Baseline, censusOf, columnsOf, dividingPredicate } from "./baseline.js";
import type { ListedFile, Listing } from "./child/list.js";
import { type Desk, keepProblem, LISTING_SECONDS, TableProblem } from "./desk.js";
import { Lens } from "./judge/lens.js";
import { contentKey, measure, measured } from "./measure.js";
import { runQueriesPruned } from "./replay.js";
import { type Scope, scopeOf } from "./scope.js";
import { onStillFiles } from "./settle.js";
import { type MeasuredFile, without } from "./table-file.js";
import { noteUndeclared } from "./undeclared.js";

/** A file without a footer that was written this lately is an append under way, and not yet part of the table. */
const APPEND_UNDER_WAY_MS = 10_000;

interface Reading {
  files: MeasuredFile[];
  types: ColumnTypes;
  neighbours: Neighbour[];
  scope: Scope;
}

/** Records the table as it is and opens the backfill, or refuses it and says why. */
export async function begin(desk: Desk, job: Job): Promise<void> {
  const problem = await open(desk, job).catch(keepProblem);
  if (problem) await refuse(desk.store, job.id, storable(problem.message));
}

async function open(desk: Desk, job: Job): Promise<undefined> {
  await countAttempt(desk, job);
  const { store, table } = desk;
  const { id, declaration } = job;
  const { predicate = null } = (await readWork(store, id)) ?? {};
  if (declaration.where !== null && predicate === null) throw new TableProblem("Its predicate has been erased.");
  const others = await readJobs(store, table, ["open", "ending"]);
  const { result, listing, moved } = await onStillFiles(
    desk,
    (listing) => read(desk, job, predicate, others, listing),
    ({ scope }, { files }) => files.filter((file) => !isUnderWay(file) && scope.sharedWith(file)?.length === 0),
  );
  if (moved.length > 0)
    throw new TableProblem("The table's files keep being rewritten. Begin before the backfill writes.");
  if (others.length === 0) await noteUndeclared(desk, listing);

  const { files, types, neighbours, scope } = result;
  const baseline: Baseline = {
    ...{ declaration, predicate, files, types: { ...columnsOf(files), ...types } },
    partitions: [...new Map(listing.files.map(({ partition, values }) => [partition, { partition, values }])).values()],
    salt: randomUUID(),
    audits: listing.units.map(({ key }) => key),
    runs: await runQueriesPruned(desk, id, listing),
  };
  const text = JSON.stringify(baseline);
  const census = censusOf(listing, files);
  const outside = dividingPredicate(baseline) === null ? null : new Lens("outside").total(files);
  const { checksum, ...size } = census.totals;
  await advance(store, id, ["beginning"], { phase: "open" }, async (transaction) => {
    await updateWork(transaction, id, { baseline: text });
    const found = files.filter((file) => scope.placementOf(file) !== "outside");
    for (const neighbour of neighbours) {
      await addNeighbour(transaction, id, neighbour);
      await addNeighbour(transaction, neighbour.id, { id, predicate: predicate ?? "true", found });
    }
    const evidence = { census, outside, baseline_digest: digestOf(text), bytes_read: desk.bytesRead };
    const entry = { ...table, backfill: id, actor: job.author, summary: { ...declaration, ...size }, evidence };
    await appendEntry(transaction, { kind: "begun", ...entry }, { predicate });
  });
}

function isUnderWay({ state, written_at }: ListedFile): boolean {
  return state === "unfinished" && Date.now() - Date.parse(written_at) < APPEND_UNDER_WAY_MS;
}

async function read(desk: Desk, job: Job, predicate: string | null, others: Job[], listing: Listing): Promise<Reading> {
  const files = listing.files.filter((file) => !isUnderWay(file));
  const types = await desk.run("typesOf", LISTING_SECONDS, files);
  const blamePredicate = (error: unknown): never => {
    throw new TableProblem(`--where cannot be used. ${keepProblem(error).message}`);
  };
  if (predicate !== null)
    await desk.run("vet", LISTING_SECONDS, desk.reader(types), predicate, files).catch(blamePredicate);
  const neighbours = await neighboursOf(desk, others, predicate);
  const scope = await scopeOf(desk, files, types, predicate, neighbours).catch(blamePredicate);
  for (const neighbour of neighbours) {
    const theirs = await scopeOf(desk, files, types, neighbour.predicate);
    if (files.some((file) => [scope, theirs].every(({ placementOf }) => placementOf(file) !== "outside")))
      throw overlapWith(neighbour);
  }

  const dividing = dividingPredicate({ declaration: job.declaration, predicate });
  const known = await keepContents<FileContent>(
    desk.store,
    desk.table,
    files.map((file) => contentKey(file, types)),
  );
  const remembered = files.flatMap((file) => {
    const content = known.get(contentKey(file, types));
    if (!content || (dividing !== null && scope.placementOf(file) !== "outside")) return [];
    return measured(file, content);
  });
  // Of a partition that lies wholly outside, the rows outside are all its rows.
  const unread = without(files, remembered);
  const isDivided = (file: ListedFile): boolean => dividing !== null && scope.placementOf(file) !== "outside";
  const method = { backfill: job.id, types, scope };
  const divided = await measure(desk, unread.filter(isDivided), { ...method, predicate: dividing });
  const whole = await measure(
    desk,
    unread.filter((file) => !isDivided(file)),
    { ...method, predicate: null },
  );
  const [failure] = divided.filter(({ problem }) =>
    /^(Binder|Conversion|Invalid Input) Error: (?!.*[Pp]arquet)/.test(problem ?? ""),
  );
  if (failure) blamePredicate(new TableProblem(failure.problem));
  const undivided = [...remembered, ...whole].map((file) =>
    dividing === null ? file : { ...file, outside: file.all },
  );
  return { files: [...divided, ...undivided].sort((a, b) => (a.path < b.path ? -1 : 1)), types, neighbours, scope };
}

async function neighboursOf({ store }: Desk, others: Job[], own: string | null): Promise<Neighbour[]> {
  const neighbours: Neighbour[] = [];
  for (const { id } of others) {
    const predicate = (await readWork(store, id))?.predicate;
    if (!predicate || own === null) throw overlapWith({ id });
    neighbours.push({ id, predicate });
  }
  return neighbours;
}

function overlapWith({ id }: { id: string }): TableProblem {
  return new TableProblem(
    `Backfill ${id} is still open on this table, and the two overlap. End or abandon it, or declare each by a --where on other partitions.`,
  );
}
