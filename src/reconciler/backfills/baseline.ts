import type { CandidateFiles, Census, Declaration } from "../../core/backfill.js";
import type { RunSummary } from "../../core/verdict.js";
import type { ColumnTypes, PartitionValues } from "../../engines/content-reader.js";
import { readJob, readWork } from "../../store/backfills/jobs.js";
import { digestOf, entryOf, readEntries } from "../../store/backfills/ledger.js";
import type { Neighbour } from "../../store/backfills/schema.js";
import type { Store } from "../../store/schema.js";
import type { Listing } from "./child/list.js";
import { TableProblem } from "./desk.js";
import { byPartition, type MeasuredFile, totalsOf } from "./table-file.js";

/** What `begin` leaves for `end`. The ledger holds its digest. */
export interface Baseline {
  declaration: Declaration;
  /** For digests of partitions' names that are kept where values may not be. */
  salt: string;
  predicate: string | null;
  files: MeasuredFile[];
  partitions: { partition: string; values: PartitionValues }[];
  /** Of every column, so that one that moves between the files and their folders' names keeps its type. */
  types: ColumnTypes;
  /** The keys of all that there was to audit. */
  audits: string[];
  runs: { sample_id: number; run: RunSummary | null; files?: CandidateFiles }[];
}

export type OpenBackfill = Baseline & {
  id: string;
  begun_at: string;
  neighbours: (Neighbour<MeasuredFile> & { isOpen: boolean })[];
};

export async function readBaseline(store: Store, id: string): Promise<OpenBackfill> {
  const work = await readWork(store, id);
  const begun = entryOf(await readEntries(store, { backfill: id }), "begun");
  if (!work?.baseline) throw new TableProblem("What begin recorded has been erased.");
  if (digestOf(work.baseline) !== begun?.evidence.baseline_digest)
    throw new TableProblem("What begin recorded has been altered.");
  const neighbours = [];
  for (const neighbour of work.neighbours) {
    const phase = (await readJob(store, neighbour.id))?.phase;
    neighbours.push({ ...neighbour, isOpen: phase === "open" || phase === "ending" });
  }
  return { ...JSON.parse(work.baseline), id, begun_at: begun.at, neighbours };
}

/** The predicate, if the rows outside it have to be told apart. They need not be when all rows must stay. */
export function dividingPredicate({
  declaration,
  predicate,
}: Pick<Baseline, "declaration" | "predicate">): string | null {
  return declaration.expect_unchanged ? null : predicate;
}

export function censusOf({ snapshot, table_version }: Listing, files: MeasuredFile[]): Census {
  return {
    snapshot,
    table_version,
    totals: totalsOf(files),
    files: files.map(({ path, version, bytes, all }) => ({
      path,
      version,
      bytes,
      rows: all?.rows ?? null,
      checksum: all?.checksum ?? null,
    })),
    partitions: [...byPartition(files)].map(([partition, held]) => ({ partition, ...totalsOf(held) })),
  };
}

export function columnsOf(files: MeasuredFile[]): ColumnTypes {
  return Object.fromEntries(files.flatMap(({ columns = {} }) => Object.entries(columns)));
}
