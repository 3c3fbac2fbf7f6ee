import {
  type Advice,
  type AdviceRequest,
  describeOrdering,
  type MeasuredCandidate,
  type Ordering,
} from "../../../core/advice.js";
import { UsageError } from "../../../core/errors.js";
import { totalSize } from "../../../metadata/files/file-version.js";
import { bringToDisk } from "../../../metadata/files/local-copies.js";
import { isObject } from "../../../metadata/files/location.js";
import { snapshotOf } from "../../../metadata/files/snapshot.js";
import { tableFiles } from "../../../metadata/files/table-files.js";
import { Footers } from "../../../metadata/layout/footers.js";
import { partitionsAmong } from "../../../metadata/layout/summary.js";
import { requireAffordable } from "../../affordable.js";
import { lossyColumns } from "../lossy-columns.js";
import { groupSizesFor, orderingsFor, strideFor } from "./candidates.js";
import { originalOf } from "./original.js";
import { choose, differencesOf, MARGIN, recommend } from "./recommend.js";
import { search } from "./search.js";
import type { Original } from "./statement.js";
import { TrialQueries } from "./trial-query.js";
import { type Sample, Trials } from "./trials.js";
import { Workshop } from "./workshop.js";

const KEPT: Ordering = { kind: "kept", columns: [] };

/** Measures other layouts of a table on scratch copies. `settleFor` gets what stands if the rest is cut short. */
export async function advise(
  request: AdviceRequest,
  scratch: string,
  settleFor?: (advice: Advice) => void,
): Promise<Advice> {
  const { source, table, workload, sampleRows, seconds } = request;
  const deadline = performance.now() + seconds * 1000;
  const path = source.tables[table]?.path ?? "";
  const footers = await readWhole(path, request);
  const { rows, files } = footers;
  // The statement for the user names the table where it is stored. The copies are written from local files.
  const original = await originalOf(footers, path);
  const onDisk = await bringToDisk(files, scratch);
  const local = isObject(path) ? await originalOf(footers, path, onDisk) : original;
  const lossy = new Set<string>();
  for (const file of files) for (const column of await lossyColumns(onDisk(file))) lossy.add(column);
  const workshop = new Workshop(source, table, footers, scratch);
  const stride = strideFor(rows, sampleRows);
  // This DuckDB does not prune on the partitions in a log, and would make such a table look worse than it is.
  const needsStandIn = footers.table.format !== "parquet" && footers.partitionColumns.length > 0;
  const sample = stride > 1 || needsStandIn ? await takeSample(workshop, local, footers, stride) : undefined;
  const from = sample ? await originalOf(sample.copy, sample.copy.table.root) : local;

  const isAsListed = async (): Promise<boolean> => snapshotOf(await tableFiles(path)) === snapshotOf(files);
  const trials = new Trials(workshop, table, sample, isAsListed);
  const queries = new TrialQueries(source, table, footers);
  for (const recorded of workload) await trials.add(recorded, queries);
  if (trials.queries.length === 0) {
    throw new UsageError(`No recorded query on ${table} can be replayed. ${trials.leftOut[0]?.reason ?? ""}`.trim());
  }
  const current = await trials.measure(needsStandIn ? sample?.copy : undefined);
  const filtered = sortableColumns(footers)
    .map((name) => ({ name, share: trials.shareOf(name) }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);

  const ranked: MeasuredCandidate[] = [];
  const adviceSoFar = (complete: boolean): Advice => {
    const best = choose(ranked, current);
    return {
      ...{ source: source.name, table, format: footers.table.format, rows },
      sample: sample && stride > 1 ? { rows: sample.copy.rows, one_in: stride } : null,
      current_is_copy: needsStandIn,
      ...{ queries: trials.queries, left_out: trials.leftOut, filtered_columns: filtered, current, candidates: ranked },
      advice: best ? recommend(best, request, footers, original, [...lossy]) : null,
      complete,
    };
  };
  const attempt = async (order: Ordering, size: number): Promise<MeasuredCandidate> => {
    const copy = await workshop.write(from, { order, row_group_rows: size / stride });
    const measured = await trials.measure(copy);
    const isWorse = (_: unknown, at: number): boolean =>
      (measured.bytes_by_query[at] ?? 0) > (1 + MARGIN) * (current.bytes_by_query[at] ?? 0);
    const candidate = {
      ...{ layout: describeOrdering(order), order, row_group_rows: size, ...measured },
      table_bytes: Math.round(totalSize(copy.files) * (sample?.scale ?? 1)),
      worse: trials.queries.filter(isWorse).map(({ query_hash }) => query_hash),
      differences: differencesOf(copy, footers),
    };
    workshop.discard(copy);
    ranked.push(candidate);
    ranked.sort((a, b) => a.bytes_read - b.bytes_read);
    settleFor?.(adviceSoFar(false));
    return candidate;
  };

  const orders = [...orderingsFor(filtered, footers.table.format !== "delta"), KEPT];
  const sizes = groupSizesFor(rows, rows / partitionsAmong(files), stride);
  return adviceSoFar(await search(orders, sizes, attempt, deadline));
}

/** A copy that lacked a file's rows would be no copy. */
async function readWhole(path: string, { source, table }: AdviceRequest): Promise<Footers> {
  const footers = await Footers.read(path);
  for (const { file, message } of footers.unreadable) throw new UsageError(`Table ${table}: ${file}: ${message}.`);
  if (footers.rows === 0) throw new UsageError(`Table ${table} has no rows.`);
  requireAffordable(totalSize(footers.files), source.budget);
  return footers;
}

/** Rows from all over the table, so that in groups as much smaller they are laid out as the table's would be. */
async function takeSample(workshop: Workshop, original: Original, footers: Footers, stride: number): Promise<Sample> {
  const rows = stride > 1 ? `${original.rows} USING SAMPLE ${100 / stride} PERCENT (bernoulli, 1)` : original.rows;
  const row_group_rows = Math.ceil(footers.rows / footers.groups.length / stride);
  return { copy: await workshop.write({ ...original, rows }, { order: KEPT, row_group_rows }), scale: stride };
}

function sortableColumns({ columns, partitionColumns }: Footers): string[] {
  const topLevel = columns.filter(({ path, name }) => path.length === 1 && !partitionColumns.includes(name));
  return [...new Set(topLevel.map(({ name }) => name))];
}
