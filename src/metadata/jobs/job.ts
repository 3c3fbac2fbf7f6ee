import type { FileAudit } from "../../core/finding.js";
import type { PartitionClaim } from "../auditor/judge-partition.js";
import type { Origin } from "../auditor/notebook.js";
import type { FileVersion } from "../files/file-version.js";
import type { DataFile } from "../files/table.js";
import type { RowGroup } from "../parquet/format/footer.js";
import type { Leaf } from "../parquet/format/schema.js";
import type { Sighting } from "../tables/observer.js";

// Everything here crosses between threads, so it is plain data.

/** One data file, and what to hold against its values. */
export interface Job {
  file: DataFile;
  /** The file's name in reports. */
  name: string;
  columns: string[] | undefined;
  ranges: boolean;
  partitions: PartitionClaim[];
  /** When set, these claims are audited instead of the file's own. */
  summary?: SummaryClaims;
}

/** What a summary says about one data file. */
export interface SummaryClaims {
  file: FileVersion;
  name: string;
  createdBy: string | null;
  leaves: Leaf[];
  /** `number` is the row group's place in the summary. */
  rowGroups: (RowGroup & { number: number })[];
}

/** The column chunks of a job that start in one of `of` equal stretches of the file. */
export interface Share {
  job: Job;
  index: number;
  of: number;
}

export interface ShareResult extends Omit<FileAudit, "file" | "data_file"> {
  /** From the first share only, and only if the footer could be read. */
  footer?: { createdBy: string | null; rows: number; groupRows: number[]; tableColumns?: string[] };
  /** The rows found in each column chunk that could be read. `rowGroup` counts within the data file. */
  counts: { rowGroup: number; column: string; rows: number }[];
  /** Only for a file that a table's log makes claims about. */
  sightings: Sighting[];
}

/** A test for the top-level columns that a job is to read. Any query depends on all of a delete file. */
export function wantedBy({ columns, file }: Job): (name: string) => boolean {
  const wanted = columns && !file.entry?.isOfDeletes && new Set(columns.map((name) => name.toLowerCase()));
  return (name) => !wanted || wanted.has(name.toLowerCase());
}

/** Whose claims a job audits, for a row group of the data file or for all of it. `writer` wrote the data file. */
export function originOf({ name, summary }: Job, rowGroup: number | null, writer: string | null = null): Origin {
  if (!summary) return { file: name, row_group: rowGroup, column: null, created_by: writer, firstRow: 0 };
  const row_group = rowGroup === null ? null : (summary.rowGroups[rowGroup]?.number ?? null);
  return { file: summary.name, data_file: name, row_group, column: null, created_by: summary.createdBy, firstRow: 0 };
}

export function isRemote(shares: Pick<Share, "job">[]): boolean {
  return shares.some(({ job }) => job.file.etag !== undefined);
}
