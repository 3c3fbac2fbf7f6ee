import { version } from "@duckdb/node-api";
import { count } from "../../../core/format.js";
import type { Fate, FilterReport, PredicateReport } from "../../../core/layout.js";
import type { Footers, Group, LaidOutFile } from "../../../metadata/layout/footers.js";
import { partitionsAmong } from "../../../metadata/layout/summary.js";
import { EngineFailure } from "../../engine.js";
import { caveatOf } from "../logged-tables.js";
import { columnNamesIn } from "../sql/predicate.js";
import type { Filter } from "./filters.js";
import type { Matches, Probe, Trace } from "./probe.js";
import { whyNotPruned } from "./why-not-pruned.js";

const FAULTS_KEPT = 100;

export interface Trial {
  report: PredicateReport;
  /** By row group. */
  marks: { fate: Fate; matches: number }[];
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Holds the groups that DuckDB reads against those that have a match with pruning off. */
export async function tryPredicate(filters: Filter[], footers: Footers, probe: Probe): Promise<Trial> {
  const { groups, files } = footers;
  const condition = filters.map(({ sql }) => `(${sql})`).join(" AND ");
  const traced = await probe.trace(condition);
  const matches = await probe.matches(filters.map(({ sql }) => sql));
  const passing = filters.map((_, index) => matches.map(({ alone }) => alone[index] ?? 0));
  const ruledOut = filters.map((filter, index) => ruledOutByLog(filter, passing[index] ?? [], footers));
  const whole = without(traced, ruledOut.flat());
  const marks = matches.map(({ surviving }, group) => markOf(whole.read.has(group), surviving.at(-1) ?? 0));
  const withFate = (wanted: Fate): (Group & { matches: number })[] =>
    marks.flatMap(({ fate, matches }, group) => (fate === wanted ? { ...(groups[group] as Group), matches } : []));
  const read = [...withFate("read_with_matches"), ...withFate("read_for_nothing")];
  const lost = withFate("skipped_with_matches");
  const counted = sum(marks.map(({ matches }) => matches));
  // The counts by group pass over rows that a filter fails on, so only the condition as written can show extra rows.
  const rows_matching = counted < whole.rows ? await probe.countUnpruned(condition) : counted;
  const isFault = lost.length > 0 || rows_matching !== whole.rows;

  const reports: FilterReport[] = [];
  for (const [index, filter] of filters.entries()) {
    const own = filters.length === 1 ? traced : await probe.trace(filter.sql).catch(ignoreFailure);
    const alone = own && without(own, ruledOut[index] ?? []);
    reports.push({
      sql: filter.sql,
      rows_surviving: sum([...whole.read].map((group) => (matches[group] as Matches).surviving[index] ?? 0)),
      groups_read: alone?.read.size ?? null,
      why_not_pruned: alone ? whyNotPruned(filter, alone, passing[index] ?? [], footers) : [],
    });
  }
  const report: PredicateReport = {
    verdict: isFault ? "fault" : "sound",
    detail: isFault
      ? `DuckDB returns ${count(whole.rows, "row")} with pruning on, and ${count(rows_matching, "row")} with it off.`
      : `No skipped group holds a match. ${caveatOf([footers.table]) ?? ""}`.trim(),
    engine_version: version(),
    partitions_read: partitionsAmong(read.map(({ fileIndex }) => files[fileIndex] as LaidOutFile)),
    groups_considered: groups.length,
    groups_read: read.length,
    groups_skipped: withFate("skipped").length + lost.length,
    groups_read_with_matches: withFate("read_with_matches").length,
    groups_read_for_nothing: withFate("read_for_nothing").length,
    groups_skipped_with_matches: lost.length,
    wrongly_skipped: lost.slice(0, FAULTS_KEPT).map(({ file, row_group, matches }) => ({ file, row_group, matches })),
    rows_read: sum(read.map(({ rows }) => rows)),
    rows_matching,
    rows_returned: whole.rows,
    filters: reports,
  };
  return { report, marks };
}

/** This DuckDB knows no log. Any reader that does would leave these groups' files closed, on their partition alone. */
function ruledOutByLog({ node }: Filter, passing: number[], { table, files, groups }: Footers): number[] {
  if (!table.schema) return [];
  const names = columnNamesIn(node).map((name) => name.toLowerCase());
  const opened = files.map(({ partition }) => {
    const keys = Object.keys(partition).map((key) => key.toLowerCase());
    return !names.every((name) => keys.includes(name));
  });
  for (const [group, { fileIndex }] of groups.entries()) if (passing[group]) opened[fileIndex] = true;
  return groups.flatMap(({ fileIndex }, group) => (opened[fileIndex] ? [] : group));
}

function without(trace: Trace, groups: number[]): Trace {
  const read = new Set(trace.read);
  for (const group of groups) read.delete(group);
  return { ...trace, read };
}

function markOf(wasRead: boolean, matches: number): Trial["marks"][number] {
  if (wasRead) return { fate: matches > 0 ? "read_with_matches" : "read_for_nothing", matches };
  return { fate: matches > 0 ? "skipped_with_matches" : "skipped", matches };
}

function ignoreFailure(error: unknown): Trace | undefined {
  if (error instanceof EngineFailure) return undefined;
  throw error;
}
