import { toCsv } from "../../core/csv.js";
import type { Report } from "./report.js";
import { declared, nameOf } from "./wording.js";

const MEASURES = ["files", "rows", "bytes", "checksum"] as const;
const COLUMNS = [
  "section",
  "subject",
  "result",
  "detail",
  "at",
  "by",
  ...MEASURES.flatMap((measure) => [`${measure}_before`, `${measure}_after`] as const),
  "rows_appended",
  "runs",
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], string | number | null>>;
type Measures = Partial<Record<(typeof MEASURES)[number], string | number | null>> | null | undefined;

function sides(before: Measures, after: Measures): Row {
  return Object.fromEntries(
    MEASURES.flatMap((measure) => [
      [`${measure}_before`, before?.[measure]],
      [`${measure}_after`, after?.[measure]],
    ]),
  );
}

/** One table, in which `section` says what a row is about. */
export function reportCsv(report: Report, key: string): string {
  const { id, begun, ended, abandoned, before, after, bytes_read, fault, ledger } = report;
  const section = <Item>(name: string, items: (Item | null | undefined)[], row: (item: Item) => Row): Row[] =>
    items.flatMap((item) => (item ? { section: name, ...row(item) } : []));
  const checks = (name: string, all: Report["checks"] = []): Row[] =>
    section(name, all, ({ name: subject, result, detail }) => ({ subject, result, detail }));
  const queries = (name: string, all: Report["queries"] = []): Row[] =>
    section(name, all, ({ query, verdict, detail, before, after, candidate_files: files }) => ({
      subject: query,
      result: verdict,
      detail,
      ...sides(
        { bytes: before?.bytes_opened, files: files?.before?.candidates },
        { bytes: after?.bytes_opened, files: files?.after.candidates },
      ),
    }));
  const claims = (name: string, all: Report["findings"]): Row[] =>
    section(name, all, ({ file, kind, message, row_group, column }) => ({
      subject: file,
      result: kind,
      detail: `${message} (row group ${row_group ?? "any"}, column ${column ?? "any"})`,
    }));
  const rows: Row[] = [
    {
      section: "backfill",
      subject: id,
      result: report.state,
      detail: report.reason,
      at: begun.at,
      by: nameOf(begun.by),
    },
    {
      section: "table",
      subject: `${report.source}.${report.table}`,
      detail: declared(report),
      ...sides(before, after),
    },
    ...section("without_appends", [after?.without_appends], (digest) => sides(null, digest)),
    ...section("outside", [before.outside], (outside) => ({
      subject: report.where,
      ...sides(outside, after?.outside),
    })),
    ...section("ended", [ended], ({ at, by }) => ({ result: report.state, at, by: nameOf(by) })),
    ...section("abandoned", [abandoned], ({ at, by, reason }) => ({ detail: reason, at, by: nameOf(by) })),
    ...checks("check", report.checks),
    ...section("partition", report.partitions, (it) => ({
      subject: it.partition,
      result: it.change,
      ...sides(it.before, it.after),
      rows_appended: it.appended.rows,
    })),
    ...section("file", report.files, ({ path, change, ...size }) => ({
      subject: path,
      result: change,
      ...(change === "removed" ? sides(size, null) : sides(null, size)),
    })),
    ...section("column", report.columns, ({ column, before, after }) => ({
      subject: column,
      detail: `${before ?? "absent"} to ${after ?? "absent"}`,
    })),
    ...claims("finding", report.findings),
    ...claims("hazard", report.hazards),
    ...section("unchecked", report.unchecked, ({ file, cause, problem }) => ({
      subject: file,
      result: cause,
      detail: problem,
    })),
    ...queries("query", report.queries),
    {
      section: "bytes_read",
      subject: "queries",
      bytes_before: bytes_read.queries_before,
      bytes_after: bytes_read.queries_after,
    },
    {
      section: "bytes_read",
      subject: "checks",
      bytes_before: bytes_read.checks_before,
      bytes_after: bytes_read.checks_after,
    },
    ...section("exposure", [fault], ({ exposure, fix }) => ({
      result: fix ? "closed" : "open",
      detail: `until ${exposure.until}`,
      at: exposure.from,
      runs: exposure.runs,
    })),
    ...section("exposed_query", fault?.exposure.shapes ?? [], (it) => ({
      subject: it.query,
      detail: `mismatches: ${it.mismatches}`,
      at: it.first_at,
      by: it.services.join(" "),
      runs: it.runs,
    })),
    ...section("fix", [fault?.fix], ({ at, by_backfill }) => ({ subject: by_backfill, result: "verified", at })),
    ...checks("fix_check", fault?.fix?.checks),
    ...queries("fix_query", fault?.fix?.queries),
    ...section("sign_off", report.sign_offs, ({ at, by, exception }) => ({
      result: exception ? "exception" : "accepted",
      detail: exception,
      at,
      by: nameOf(by),
    })),
    ...section("ledger_entry", ledger.entries, ({ seq, kind, hash, at, by }) => ({
      subject: seq,
      result: kind,
      detail: hash,
      at,
      by: nameOf(by),
    })),
    {
      section: "ledger_head",
      subject: ledger.head.seq,
      result: ledger.problem ?? "intact",
      detail: ledger.head.hash,
      at: report.generated_at,
      by: key,
    },
  ];
  return toCsv(
    [...COLUMNS],
    rows.map((row) => COLUMNS.map((column) => row[column] ?? null)),
  );
}
