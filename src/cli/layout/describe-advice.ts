import type { Advice, Measurement } from "../../core/advice.js";
import { count, formatBytes, formatNumber, percent } from "../../core/format.js";
import { paragraphs, table } from "../output.js";

/** Up to this, a sample can stand for the smallest row groups that are ever advised. */
const THICK_SAMPLE = 4;

export function describeAdvice(found: Advice): string[] {
  return paragraphs([
    describeBasis(found),
    describeRanking(found),
    describeQueries(found),
    found.left_out.flatMap(({ query, spans, reason }) => [
      `left out, ${count(spans, "span")}: ${query}`,
      `  ${reason}`,
    ]),
    found.current.changed.length > 0
      ? [`fault: pruning changes the result of ${numbered(found, found.current.changed)} today. Run prunewatch audit.`]
      : [],
    found.complete ? [] : ["Not every layout was tried. Give more --time, or fewer --sample-rows."],
    ...describeChoice(found),
  ]);
}

function describeBasis({ table, source, rows, queries, sample, filtered_columns }: Advice): string[] {
  const total = (key: "spans" | "replays"): number => queries.reduce((sum, query) => sum + query[key], 0);
  const columns = filtered_columns.map(({ name, share }) => `${name} (${percent(share, 1)})`);
  return [
    `${table} of ${source}: ${count(rows, "row")}. The workload is ${count(total("replays"), "replay")}, for ${count(total("spans"), "span")}.`,
    `They filter on ${columns.join(", ") || "no column that can be sorted"}.`,
    sample
      ? `Candidates hold a random 1 in ${sample.one_in} of the rows (${formatNumber(sample.rows)}), so their bytes are estimates.`
      : "Candidates are whole copies, so their bytes are measured.",
    ...(sample && sample.one_in > THICK_SAMPLE
      ? ["With more --sample-rows, smaller row groups would be tried too."]
      : []),
  ];
}

/** Queries go by their number in the list of queries. */
function numbered({ queries }: Advice, hashes: string[]): string {
  return hashes.map((hash) => `Q${queries.findIndex(({ query_hash }) => query_hash === hash) + 1}`).join(" ");
}

function describeRanking(found: Advice): string[] {
  const { current, candidates } = found;
  const bytes = ({ bytes_read }: Measurement): string[] => [
    formatBytes(bytes_read),
    percent(bytes_read, current.bytes_read || 1),
  ];
  const results = ({ changed, unchecked }: Measurement): string => {
    if (changed.length > 0) return `CHANGED: ${numbered(found, changed)}`;
    return unchecked.length > 0 ? `same, but cannot compare ${numbered(found, unchecked)}` : "same";
  };
  return table([
    ["layout", "rows a group", "read a query", "of now", "size", "worse", "results"],
    [found.current_is_copy ? "as it is now (a copy)" : "as it is now", "", ...bytes(current), "", "", ""],
    ...candidates.map((candidate) => [
      ...[candidate.layout, formatNumber(candidate.row_group_rows), ...bytes(candidate)],
      ...[formatBytes(candidate.table_bytes), numbered(found, candidate.worse) || "-", results(candidate)],
    ]),
  ]);
}

function describeQueries({ queries, current, advice }: Advice): string[] {
  const bytes = (at: number): string[] =>
    [current, advice].flatMap((measured) => (measured ? formatBytes(measured.bytes_by_query[at] ?? 0) : []));
  return table([
    ["", "spans", "now", ...(advice ? ["advised"] : []), "query"],
    ...queries.map(({ query_hash, query, spans }, at) => [
      `Q${at + 1}${advice?.worse.includes(query_hash) ? " worse" : ""}`,
      ...[formatNumber(spans), ...bytes(at), query],
    ]),
  ]);
}

function describeChoice({ advice, current, candidates, complete }: Advice): string[][] {
  if (candidates.length === 0) return [];
  if (!advice) {
    const { differences = [] } = candidates.find(({ changed }) => changed.length > 0) ?? {};
    const verdict = complete ? "Advice: keep the layout." : "No advice yet.";
    return [[`${verdict} No candidate that was tried reads a tenth less with the same results.`], differences];
  }
  const { layout, row_group_rows, bytes_read, statement, note, differences } = advice;
  const gain = `It reads ${percent(bytes_read, current.bytes_read)} of the bytes.`;
  return [
    [`Advice: ${layout}, in row groups of ${count(row_group_rows, "row")}. ${gain}`],
    statement?.split("\n") ?? [],
    [note, ...differences],
  ];
}
