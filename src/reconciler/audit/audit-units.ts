import type { FileAudit } from "../../core/finding.js";
import { auditFiles } from "../../metadata/audit-files.js";
import { auditSummary } from "../../metadata/audit-summary.js";
import { noNotes } from "../../metadata/auditor/notebook.js";
import { reportName } from "../../metadata/files/location.js";
import type { AuditRecord } from "../../store/file-audits.js";
import { isUnavailable } from "./table-units.js";
import { type AuditUnit, recordOf, WRITER_PATIENCE_MS, wasWrittenWithin } from "./unit.js";

/** The units share their root and summary. Those that should be tried again later give no record. */
export async function auditUnits(units: AuditUnit[], threads: number): Promise<AuditRecord[]> {
  const [{ root, summary } = { root: "" }] = units;
  const files = units.flatMap(({ file }) => file ?? []);
  const audits = new Map<string | undefined, FileAudit>();
  for await (const audit of summary
    ? auditSummary(summary, { root, threads, files })
    : auditFiles(files, { root, threads })) {
    audits.set(summary ? audit.data_file : audit.file, audit);
  }
  const whole = audits.get(undefined);
  return units.flatMap((unit) => {
    if (unit.noted) return recordOf(unit, unit.noted, 0);
    const audit = audits.get(unit.file && reportName(root, unit.file.path));
    if (mayBeUnfinished(unit, audit ?? whole)) return [];
    // A summary that makes no claim about a file has nothing to be held against.
    return recordOf(unit, audit ?? noNotes(), audit?.bytes_read ?? 0);
  });
}

function mayBeUnfinished(unit: AuditUnit, audit: FileAudit | undefined): boolean {
  const cause = audit?.unchecked.find(({ row_group }) => row_group === null)?.cause;
  if (audit?.unchecked.some(isUnavailable)) return true;
  // A table commits a file, and a bucket shows an object, only when it is whole.
  if (unit.file?.entry || unit.file?.etag !== undefined) return cause === "changed";
  if (cause === undefined || cause === "encrypted" || cause === "unsupported") return false;
  return cause === "changed" || wasWrittenWithin(unit, WRITER_PATIENCE_MS);
}
