import type { Check, Examination } from "../../core/backfill.js";
import type { AuditNotes } from "../../core/finding.js";
import { count } from "../../core/format.js";
import { reportName } from "../../metadata/files/location.js";
import { readCleanAudits } from "../../store/backfills/files.js";
import type { AuditRecord } from "../../store/file-audits.js";
import { batchesOf } from "../audit/batches.js";
import { SourceAuditor } from "../audit/source-auditor.js";
import type { AuditUnit } from "../audit/unit.js";
import type { Desk } from "./desk.js";

export interface Audits extends Pick<AuditNotes, "findings" | "hazards">, Pick<Examination, "checks" | "unchecked"> {
  /** The keys of the units with a false claim. */
  unsound: string[];
}

/** Audits with the service's own auditor, which keeps the results. What that has found clean is not read again. */
export async function auditChanges(desk: Desk, units: AuditUnit[], untouched: number): Promise<Audits> {
  const { store, source, log } = desk;
  const clean = await readCleanAudits(
    store,
    source.name,
    units.map(({ key }) => key),
  );
  const auditor = new SourceAuditor(source, store, desk.reruns.process, log);
  const records: AuditRecord[] = [];
  for (const batch of batchesOf(units.filter(({ key }) => !clean.has(key))))
    records.push(...(await auditor.audit(batch)));
  desk.bytesRead += records.reduce((sum, { bytes_read }) => sum + bytes_read, 0);

  const done = new Set([...clean, ...records.map(({ key }) => key)]);
  const unfinished = units
    .filter(({ key }) => !done.has(key))
    .map(({ root, file, summary }) => ({
      ...{ file: reportName(root, (file ?? summary)?.path ?? root), row_group: null, column: null },
      ...{ cause: "truncated" as const, problem: "the file is cut short or damaged, or is still being written" },
    }));
  const findings = records.flatMap((record) => record.findings);
  const hazards = records.flatMap((record) => record.hazards);
  const unchecked = [
    ...records.flatMap((record) => record.unchecked).map(({ message, ...note }) => ({ ...note, problem: message })),
    ...unfinished,
  ];
  const unsound = records.filter((record) => record.findings.length > 0).map(({ key }) => key);
  return { findings, hazards, unchecked, unsound, checks: checksOf(units, findings, unchecked, untouched) };
}

function checksOf(
  units: AuditUnit[],
  findings: Audits["findings"],
  unchecked: Audits["unchecked"],
  untouched: number,
): Check[] {
  const filesIn = (notes: { file: string }[]): Check["places"] =>
    [...new Set(notes.map(({ file }) => file))].map((path) => ({ path }));
  const [unsound, unread] = [filesIn(findings), filesIn(unchecked)];
  const files = new Set(units.flatMap(({ file }) => file?.path ?? [])).size;
  const checks: Omit<Check, "name">[] = [];
  if (unsound.length > 0) {
    const detail = `The audit found ${count(findings.length, "false claim")} in the metadata of ${count(unsound.length, "file")}.`;
    checks.push({ result: "failed", detail, places: unsound });
  }
  if (unread.length > 0)
    checks.push({
      result: "incomplete",
      detail: `The audit could not check all of ${count(unread.length, "file")}.`,
      places: unread,
    });
  if (checks.length === 0) {
    const detail =
      files > 0
        ? `Every claim about ${count(files, "added or changed file")} is true of its values.`
        : "No file was added or changed, so there was none to audit.";
    checks.push({ result: "passed", detail, places: [] });
  }
  if (untouched > 0) {
    checks.push({
      result: "not_checked",
      detail: `The metadata of ${count(untouched, "file")} that did not change was not audited again.`,
      places: [],
    });
  }
  return checks.map((check) => ({ name: "audit", ...check }));
}
