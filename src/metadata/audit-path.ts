import { basename, dirname, resolve } from "node:path";
import { UsageError } from "../core/errors.js";
import { type AuditReport, auditVerdict } from "../core/finding.js";
import { auditFiles } from "./audit-files.js";
import { auditSummary } from "./audit-summary.js";
import { addNotes, noNotes, sortNotes } from "./auditor/notebook.js";
import { type FileVersion, statIfPresent, totalSize } from "./files/file-version.js";
import { SUMMARY_NAME, summaryFiles } from "./files/summary-files.js";
import { listTable } from "./files/table-files.js";

export interface AuditProgress {
  /** From 0 to 1, by the size of the files. */
  fraction: number;
  findings: number;
}

export interface PathOptions {
  threads?: number;
  onProgress?: (progress: AuditProgress) => void;
}

/** Audits a Parquet file, folder or glob. Throws a UsageError when the path leads to no file. */
export async function auditPath(path: string, { threads, onProgress }: PathOptions = {}): Promise<AuditReport> {
  const { root, dataFiles, summaries } = await locate(path);
  const notes = noNotes();
  const sizeUnder = (folder: string): number => totalSize(dataFiles.filter((file) => file.path.startsWith(folder)));
  const total = summaries.reduce((sum, summary) => sum + sizeUnder(dirname(summary.path)), sizeUnder(root));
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
  return { verdict: auditVerdict(notes), ...notes, files: dataFiles.length + summaries.length, bytes_read };
}

async function locate(path: string): Promise<{ root: string; dataFiles: FileVersion[]; summaries: FileVersion[] }> {
  // An unset shell variable must not mean the current folder.
  if (path === "") throw new UsageError("The path is empty. Give a Parquet file, a folder or a quoted glob.");
  const absolute = resolve(path);
  const stats = statIfPresent(absolute);
  const { root, files } = await listTable(absolute);
  if (stats?.isFile()) {
    const isSummary = basename(absolute) === SUMMARY_NAME;
    return { root, dataFiles: isSummary ? [] : files, summaries: isSummary ? files : [] };
  }
  const summaries = stats?.isDirectory() ? await summaryFiles(absolute, files) : [];
  if (files.length + summaries.length === 0) throw new UsageError(whyNothing(path, stats?.isDirectory()));
  return { root, dataFiles: files, summaries };
}

function whyNothing(path: string, isFolder: boolean | undefined): string {
  if (isFolder)
    return `${path} holds no data files. Give the table's folder; names that start with . or _ are skipped.`;
  if (/^\w+:\/\//.test(path)) return `${path} is a URL, which is not supported. Give a local file, folder or glob.`;
  return `No file or folder matches ${path}. Check the path, or give a quoted glob such as 'data/**/*.parquet'.`;
}
