import type { Check } from "../../../core/backfill.js";
import { count, formatBytes, formatTime } from "../../../core/format.js";
import type { Report } from "../../../dashboards/backfills/report.js";
import {
  bytesOf,
  candidatesOf,
  changedPartitions,
  declared,
  headline,
  isAppend,
  nameOf,
  numberOf,
  PARTITION_CHANGES,
  partitionName,
} from "../../../dashboards/backfills/wording.js";
import type { BackfillList } from "../../../store/backfills/list.js";
import { placeOf } from "../../describe-notes.js";
import { paragraphs, table } from "../../output.js";

const SHOWN = 10;

function some<Item>(items: Item[], line: (item: Item) => string, most = SHOWN): string[] {
  return [...items.slice(0, most).map(line), ...(items.length > most ? [`  … and ${items.length - most} more`] : [])];
}

export function describeBeginning({ id, source, table: name, before, bytes_read }: Report): string[] {
  const outside = before.outside ? `, ${numberOf(before.outside.rows)} of them outside --where` : "";
  const rows = before.rows === null ? "not all of which could be read" : `with ${count(before.rows, "row")}${outside}`;
  return [
    `Backfill ${id} has begun. ${source}.${name} has ${count(before.files, "file")}, ${rows}. It took reading ${formatBytes(bytes_read.checks_before)}.`,
    `When it has written everything, run: prunewatch backfill end ${id}`,
  ];
}

export function describeReport(report: Report): string[] {
  const { id, begun, ended, abandoned, ledger, bytes_read } = report;
  const appends = report.files.filter(isAppend);
  return paragraphs([
    [
      `Backfill ${id} of ${report.source}.${report.table}: ${headline(report).toLowerCase()}`,
      `  by        ${nameOf(begun.by)}, from ${formatTime(begun.at)}${ended ? ` to ${formatTime(ended.at)}` : ""}`,
      `  reason    ${report.reason}`,
      `  declared  ${declared(report)}`,
      ...(abandoned
        ? [`  given up  by ${nameOf(abandoned.by)} at ${formatTime(abandoned.at)}: ${abandoned.reason}`]
        : []),
    ],
    describeChecks(report.checks),
    describePartitions(report),
    appends.length > 0
      ? ["Appended meanwhile", ...some(appends, ({ path, rows }) => `  ${path}, ${numberOf(rows)} rows`)]
      : [],
    report.columns.map(
      ({ column, before, after }) => `column ${column}: ${before ?? "absent"} -> ${after ?? "absent"}`,
    ),
    some(report.findings, (finding) => `error[${finding.kind}]: ${placeOf(finding)}: ${finding.message}`),
    some(report.hazards, (hazard) => `hazard: ${placeOf(hazard)}: ${hazard.message}`),
    some(report.unchecked, (note) => `unchecked: ${note.file && `${placeOf(note)}: `}${note.problem}`),
    some(
      report.queries.filter(({ verdict }) => verdict !== "match"),
      ({ verdict, query, detail }) => `${verdict}: ${query}: ${detail}`,
    ),
    bytes_read.queries_before === null
      ? []
      : [
          `The table's queries read ${bytesOf(bytes_read.queries_before)} before, and ${bytesOf(bytes_read.queries_after)} after.`,
        ],
    describeCandidates(report),
    describeFault(report),
    [
      ...describeSignOffs(report),
      ledger.problem ?? `The ledger is intact up to its head, entry ${ledger.head.seq}: ${ledger.head.hash}`,
    ],
  ]);
}

function describeChecks(checks: Check[]): string[] {
  return checks.flatMap(({ result, detail, places }) => [
    `  ${result.replace("_", " ").padEnd(12)} ${detail}`,
    ...some(places, ({ path }) => `--> ${path}`, 4).map((line) => `${" ".repeat(15)}${line}`),
  ]);
}

function describePartitions(report: Report): string[] {
  const changed = changedPartitions(report);
  if (changed.length === 0) return report.after ? ["No partition changed."] : [];
  const rows = changed
    .slice(0, 2 * SHOWN)
    .map(({ partition, change, before, after, appended }) => [
      ...[partitionName(partition), PARTITION_CHANGES[change], `${before.files} -> ${after.files}`],
      ...[before.rows, after.rows, appended.rows].map(numberOf),
    ]);
  return [
    `${changed.length} of ${count(report.partitions.length, "partition")} changed${changed.length > rows.length ? `; these are the first ${rows.length}` : ""}`,
    ...table([["partition", "change", "files", "rows before", "rows after", "appended"], ...rows]),
  ];
}

function describeCandidates({ queries }: Report): string[] {
  const lines = some(queries.filter(candidatesOf), (query) => `  ${candidatesOf(query)}: ${query.query}`);
  return lines.length > 0 ? ["Candidate files by the table's own statistics, before and after:", ...lines] : [];
}

function describeFault({ fault }: Report): string[] {
  if (!fault) return [];
  const { exposure, fix } = fault;
  return [
    `Exposed from ${formatTime(exposure.from)} ${fix ? `to ${formatTime(exposure.until)}` : "until now"}. Queries that ran in that time: ${numberOf(exposure.runs)}.`,
    ...some(exposure.shapes, ({ runs, query }) => `  ${count(runs, "run")} of ${query}`),
    fix
      ? `The fix${fix.by_backfill ? ` by backfill ${fix.by_backfill}` : ""} was verified at ${formatTime(fix.at)}:`
      : "No fix has been seen yet.",
    ...describeChecks(fix?.checks.filter(({ result }) => result === "passed") ?? []),
  ];
}

export function describeSignOffs({ sign_offs }: Report): string[] {
  if (sign_offs.length === 0) return ["Not signed off."];
  return sign_offs.map(
    ({ by, at, exception }) =>
      `Signed off by ${nameOf(by)} at ${formatTime(at)}${exception ? `, with an exception: ${exception}` : "."}`,
  );
}

export function describeList({ backfills, undeclared }: BackfillList): string[] {
  const rows = backfills.map((it) => [
    it.id,
    `${it.source}.${it.table_name}`,
    it.fixed_at ? "failed, fixed" : it.state,
    it.author,
    it.signed_off_by ?? "-",
    formatTime(it.begun_at),
  ]);
  const changes = undeclared.map((it) => [
    `${it.source}.${it.table_name}`,
    numberOf(it.files_rewritten),
    numberOf(it.files_removed),
    formatTime(it.noticed_at),
  ]);
  return paragraphs([
    rows.length > 0
      ? ["Backfills", ...table([["id", "table", "state", "by", "signed off by", "begun"], ...rows])]
      : ["There are no backfills."],
    changes.length > 0
      ? ["Undeclared changes", ...table([["table", "files rewritten", "files removed", "noticed"], ...changes])]
      : ["There are no undeclared changes."],
  ]);
}
