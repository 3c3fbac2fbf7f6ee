import type { FileAudit } from "../core/finding.js";
import { hivePartitions } from "./files/hive-partitions.js";
import { reportName } from "./files/location.js";
import type { DataFile } from "./files/table.js";
import type { Job } from "./jobs/job.js";
import { type RunOptions, runJobs } from "./jobs/run-jobs.js";

export interface AuditOptions extends RunOptions {
  /** The table's absolute folder. Files are named relative to it, and Hive partitions are read from it down. */
  root: string;
  /** Top-level columns, in any case. The others are not read. */
  columns?: string[];
  /** Also report every row group's claimed and true range. */
  ranges?: boolean;
}

/** Audits Parquet data files, yielding one result for each as it finishes. A file that has changed has no findings. */
export function auditFiles(files: DataFile[], options: AuditOptions): AsyncGenerator<FileAudit> {
  return runJobs(
    files.map((file) => jobFor(file, options)),
    options,
  );
}

export function jobFor(file: DataFile, { root, columns, ranges = false }: AuditOptions): Job {
  // In a table with a log, the names of folders mean nothing.
  const partitions = file.entry ? [] : hivePartitions(root, file.path);
  return { file, name: reportName(root, file.path), columns, ranges, partitions };
}
