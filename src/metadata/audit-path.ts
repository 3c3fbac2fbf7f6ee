import { basename, dirname } from "node:path";
import { UsageError } from "../core/errors.js";
import { type AuditReport, auditVerdict } from "../core/finding.js";
import { auditFiles } from "./audit-files.js";
import { auditSummary } from "./audit-summary.js";
import { addNotes, noNotes, sortNotes } from "./auditor/notebook.js";
import { type FileVersion, statIfPresent, totalSize } from "./files/file-version.js";
import { icebergRootOf } from "./files/find-log.js";
import { resolveGivenPath } from "./files/given-path.js";
import { SUMMARY_NAME, summaryFiles } from "./files/summary-files.js";
import type { Inspection } from "./files/table.js";
import { inspectTable } from "./files/table-files.js";

export interface AuditProgress {
  /** From 0 to 1, by the size of the files. */
  fraction: number;
  findings: number;
}

export interface PathOptions {
  /** A Delta version or an Iceberg snapshot id. By default the latest. */
  version?: string;
  threads?: number;
  onProgress?: (progress: AuditProgress) => void;
}

/** Audits a Parquet file, folder or glob, or a Delta or Iceberg table. Throws a UsageError when the path leads to no file. */
export async function auditPath(
  path: string,
  { version, threads, onProgress }: PathOptions = {},
): Promise<AuditReport> {
  const { table, dataFiles, summaries } = await locate(path, version);
  const { root, format, notes } = table;
  addNotes(notes, { ...noNotes(), unchecked: table.gaps });
  const sizeUnder = (folder: string): number => totalSize(dataFiles.filter((file) => file.path.startsWith(folder)));
  const total = summaries.reduce((sum, summary) => sum + sizeUnder(dirname(summary.path)), totalSize(dataFiles));
  let done = 0;
  const onAdvance = (bytes: number): void => {
    done += bytes;
    onProgress?.({ fraction: done < total ? done / total : 1, findings: notes.findings.length });
  };

  const options = { root, threads, onAdvance };
  let bytes_read = 0;
  for (const audits of [auditFiles(dataFiles, options), ...summaries.map((file) => auditSummary(file, options))]) {
    for await (const audit of audits) {
      addNotes(notes, audit);
      bytes_read += audit.bytes_read;
    }
  }
  sortNotes(notes);
  const files = dataFiles.length + summaries.length;
  return { verdict: auditVerdict(notes), ...notes, format, version: table.version ?? null, files, bytes_read };
}

async function locate(
  path: string,
  version: string | undefined,
): Promise<{ table: Inspection; dataFiles: FileVersion[]; summaries: FileVersion[] }> {
  // An unset shell variable must not mean the current folder.
  if (path === "") throw new UsageError("The path is empty. Give a Parquet file, a folder or a quoted glob.");
  const absolute = resolveGivenPath(process.cwd(), path);
  const table = await inspectTable(absolute, version);
  const { format, root, files } = table;
  if (basename(absolute) === SUMMARY_NAME && files.length === 1) return { table, dataFiles: [], summaries: files };
  const summaries = format === "parquet" && root === absolute ? await summaryFiles(root, files) : [];
  // A table may be empty. A path that merely leads to nothing is a mistake.
  const isTable = format !== "parquet" && (root === absolute || !!icebergRootOf(absolute) || table.gaps.length > 0);
  if (files.length + summaries.length === 0 && !isTable) {
    throw new UsageError(whyNothing(path, statIfPresent(absolute)?.isDirectory()));
  }
  return { table, dataFiles: [...files, ...(table.deleteFiles ?? [])], summaries };
}

function whyNothing(path: string, isFolder: boolean | undefined): string {
  if (isFolder)
    return `${path} holds no data files. Give the table's folder; names that start with . or _ are skipped.`;
  return `No file or folder matches ${path}. Check the path, or give a quoted glob such as 'data/**/*.parquet'.`;
}
