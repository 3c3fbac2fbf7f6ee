import { setTimeout as sleep } from "node:timers/promises";
import type { CandidateFiles, Check, ReplayedQuery } from "../../core/backfill.js";
import { count } from "../../core/format.js";
import type { Outcome, Reason } from "../../core/verdict.js";
import { baseOf } from "../../metadata/files/given-path.js";
import { updateJob } from "../../store/backfills/jobs.js";
import { type RecordedQuery, readRecordedQueries } from "../../store/backfills/queries.js";
import type { Baseline, OpenBackfill } from "./baseline.js";
import type { Listing } from "./child/list.js";
import { type Desk, keepProblem, TableProblem } from "./desk.js";

const MOST_QUERIES = 50;
/** For queries that were first recorded while the backfill was open. */
const ROOM_FOR_NEW = 10;
/** For all replays together: an append that is half written stops any query on its table. */
const RETRY_MS = 500;
const RETRIES = 10;
/** These say nothing of the query itself, so another try, or a larger budget, could give a verdict. */
const PASSING_OBSTACLES: (Reason | null)[] = ["data_changed", "over_budget", "reference_pruned"];

export interface Replays {
  checks: Check[];
  queries: ReplayedQuery[];
  mismatches: Outcome[];
}

function recorded({ store, source, table, path }: Desk, required: number[]): Promise<RecordedQuery[]> {
  const tables = Object.keys(source.tables);
  return readRecordedQueries(store, { ...table, folder: baseOf(path), tables }, required, MOST_QUERIES);
}

/** What the table's queries read before the backfill. */
export async function runQueriesPruned(desk: Desk, backfill: string, listing: Listing): Promise<Baseline["runs"]> {
  const { source, reruns } = desk;
  const queries = await recorded(desk, []);
  const runs: Baseline["runs"] = [];
  for (const { sample_id, replay } of queries) {
    await updateJob(desk.store, backfill, { progress: `ran ${runs.length} of ${queries.length} queries` });
    const request = { source, replay: JSON.parse(replay), scratch: reruns.scratch };
    const run = await desk.run("runPruned", source.budget.seconds, request).catch(keepProblem);
    runs.push({
      sample_id,
      run: run instanceof TableProblem ? null : run,
      files: await candidateFiles(desk, listing, replay),
    });
    desk.bytesRead += runs.at(-1)?.run?.bytes_opened ?? 0;
  }
  return runs;
}

/** Reruns the table's queries on all its files, with pruning on and off. Given those that `failed`, only them. */
export async function replayQueries(
  desk: Desk,
  backfill: OpenBackfill,
  listing: Listing,
  failed?: number[],
): Promise<Replays> {
  if (failed?.length === 0) return { checks: [], queries: [], mismatches: [] };
  const before = new Map(backfill.runs.map(({ sample_id, run }) => [sample_id, run]));
  const required = failed ?? [...before.keys()].slice(0, MOST_QUERIES - ROOM_FOR_NEW);
  const all = (await recorded(desk, required)).filter(({ sample_id }) => failed?.includes(sample_id) ?? true);
  const queries: ReplayedQuery[] = [];
  const mismatches: Outcome[] = [];
  let [open, retries] = [0, RETRIES];
  for (const { sample_id, query_hash, query, replay } of all) {
    await updateJob(desk.store, backfill.id, { progress: `replayed ${queries.length} of ${all.length} queries` });
    let outcome = await rerun(desk, replay);
    for (; outcome.reason === "data_changed" && retries > 0; retries--)
      outcome = await sleep(RETRY_MS).then(() => rerun(desk, replay));
    const { verdict, reason, cause, detail, pruned: after } = outcome;
    const run = before.get(sample_id);
    const files = await candidateFiles(desk, listing, replay);
    const filesBefore = backfill.runs.find((earlier) => earlier.sample_id === sample_id)?.files ?? null;
    const counted = files && { candidate_files: { before: filesBefore, after: files } };
    queries.push({
      sample_id,
      query_hash,
      query,
      verdict,
      reason,
      cause,
      detail,
      before: run ?? null,
      after,
      ...counted,
    });
    if (verdict === "mismatch") mismatches.push(outcome);
    // A query that ran at begin, and no longer does, was broken by the backfill. One that never ran was not.
    const hasBroken = reason === "engine_error" ? run !== null : reason === "not_replayable" && Boolean(run);
    if (PASSING_OBSTACLES.includes(reason) || hasBroken || outcome.outage || (reason && failed)) open++;
  }
  return { checks: checksOf(queries, open, failed ? all.length : (all[0]?.candidates ?? 0)), queries, mismatches };
}

async function candidateFiles(
  desk: Desk,
  { table_version }: Listing,
  replay: string,
): Promise<CandidateFiles | undefined> {
  if (table_version === null) return undefined;
  const { source, table, reruns } = desk;
  const request = { source, replay: JSON.parse(replay), scratch: reruns.scratch };
  const found = await desk.run("candidateFiles", source.budget.seconds, request, table.table_name).catch(keepProblem);
  return found instanceof TableProblem ? undefined : (found ?? undefined);
}

async function rerun(desk: Desk, replay: string): Promise<Outcome> {
  const outcome = await desk.reruns.verify({ source: desk.source, replay: JSON.parse(replay) });
  if (desk.reruns.process.isClosed) throw new Error("The service is stopping.");
  desk.bytesRead += (outcome.pruned?.bytes_opened ?? 0) + (outcome.reference?.bytes_opened ?? 0);
  return outcome;
}

function checksOf(queries: ReplayedQuery[], open: number, candidates: number): Check[] {
  const those = (verdict: ReplayedQuery["verdict"]): number =>
    queries.filter((query) => query.verdict === verdict).length;
  const of = (some: number): string => `${some} of ${count(queries.length, "replay")}`;
  const all: [number, Check["result"], (some: number) => string][] = [
    [those("mismatch"), "failed", (some) => `${of(some)} gave another answer with pruning on than with it off.`],
    [open, "incomplete", (some) => `${of(some)} reached no verdict.`],
    [those("match"), "passed", (some) => `${of(some)} gave the same answer with pruning on and off.`],
    [
      those("inconclusive") - open,
      "not_checked",
      (some) => `${of(some)} can have no verdict, for the reasons given with the queries.`,
    ],
    [
      candidates - queries.length,
      "not_checked",
      (some) => `Replays of ${count(some, "more recorded text")} were left out.`,
    ],
    [
      Number(candidates === 0),
      "not_checked",
      () => "No query of this table has been recorded with its text, so none was replayed.",
    ],
  ];
  return all.flatMap(([some, result, detail]) =>
    some > 0 ? { name: "replay", result, detail: detail(some), places: [] } : [],
  );
}
