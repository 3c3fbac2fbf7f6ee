import { ANY_COLUMN } from "../core/columns.js";
import type { AuditNotes, ClaimKind, Finding, FlawedFile, Place } from "../core/finding.js";
import { remember } from "../core/remember.js";
import type { Source } from "../core/source.js";
import { auditFiles } from "../metadata/audit-files.js";
import { addNotes, noNotes, sortNotes } from "../metadata/auditor/notebook.js";
import type { FileVersion } from "../metadata/files/file-version.js";
import { reportName } from "../metadata/files/location.js";
import { SourceFiles } from "../metadata/files/source-files.js";
import { claimsKey } from "../metadata/files/table.js";
import type { Explanation } from "./engine.js";

const NOTES_KEPT = 100;

export interface Suspects {
  files: FileVersion[];
  columns: string[];
  /** The kinds of claim that can make this engine's two sides differ. */
  claims: ClaimKind[];
  /** The engine skips nothing on the word of a Delta or Iceberg table's own statistics. */
  ignoresLog?: boolean;
  /** What listing their tables has shown already. */
  noted?: AuditNotes[];
}

/** Audits what a mismatched query read. The reader is blamed only when all of that was checked and found valid. */
export async function findCauseInFiles(
  { files, columns, claims, ignoresLog, noted = [] }: Suspects,
  source: Source,
): Promise<Explanation> {
  const sourceFiles = new SourceFiles(source);
  const byRoot = new Map<string, FileVersion[]>();
  for (const file of files) remember(byRoot, sourceFiles.rootOf(file), () => []).push(file);
  // Row counts are checked against the columns that are read, so a query that names none needs some.
  const options = { columns: columns.length === 0 || columns.includes(ANY_COLUMN) ? undefined : columns };
  const explains = ({ kind, log }: Finding): boolean => claims.includes(kind) && !(log && ignoresLog);
  const notes = noNotes();
  const isUsed = ({ column }: Place): boolean =>
    !column || !options.columns || options.columns.includes(column.toLowerCase().split(".")[0] ?? "");
  for (const { findings, hazards, unchecked } of noted) {
    addNotes(notes, {
      findings: findings.filter(isUsed),
      hazards: hazards.filter(isUsed),
      unchecked: unchecked.filter(isUsed),
    });
  }
  const flawed_files: FlawedFile[] = [];
  for (const [root, group] of byRoot) {
    const byName = new Map(group.map((file) => [reportName(root, file.path), file]));
    for await (const audit of auditFiles(group, { ...options, root, threads: source.budget.threads })) {
      addNotes(notes, audit);
      const file = byName.get(audit.file);
      const findings = audit.findings.filter(explains).slice(0, NOTES_KEPT);
      if (!file || findings.length === 0 || flawed_files.length === NOTES_KEPT) continue;
      flawed_files.push({
        version: claimsKey(file),
        path: file.path,
        table: await sourceFiles.tableOf(file),
        findings,
      });
    }
  }
  sortNotes(notes);
  const findings = notes.findings.filter(explains).slice(0, NOTES_KEPT);
  const hazards = notes.hazards.filter(explains).slice(0, NOTES_KEPT);
  const cause = findings.length > 0 ? "metadata" : notes.unchecked.length > 0 ? "unknown" : "reader";
  return { cause, findings, hazards, flawed_files };
}
