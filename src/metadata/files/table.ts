import type { AuditNotes, Unchecked } from "../../core/finding.js";
import type { DeltaEntry } from "../delta/claims.js";
import type { IcebergEntry } from "../iceberg/claims.js";
import type { TableSchema } from "../tables/schema.js";
import { type FileVersion, versionKey } from "./file-version.js";

// Everything here is plain data, so it can cross between processes.

/** `parquet` is a bare file, folder or glob. The others have a log that says which files and rows are live. */
export type TableFormat = "parquet" | LoggedFormat;
export type LoggedFormat = "delta" | "iceberg";

/** A live file of a table. */
export interface DataFile extends FileVersion {
  /** Its partition, where a log states it. In a bare folder, see `hivePartitions`. */
  partition?: Record<string, string | null>;
  /** Set when the table has deleted some of its rows. */
  deletes?: Deletes;
  /** What the table's log says of it. This quotes values from the data. */
  entry?: DeltaEntry | IcebergEntry;
}

export type LoggedFile = DataFile & Required<Pick<DataFile, "entry">>;

export function isLogged(file: DataFile): file is LoggedFile {
  return file.entry !== undefined;
}

/** Equal for two listings of a file exactly when an audit of it has the same claims and values to look at. */
export function claimsKey(file: DataFile): string {
  return file.entry ? `${versionKey(file)}\n${file.entry.key}` : versionKey(file);
}

/** What an entry has in every format. */
export interface Entry {
  /** Changes whenever the claims do. */
  key: string;
  schema: TableSchema;
  /** The commit, checkpoint or manifest that holds it, relative to the table. */
  log: string;
  writer: string | null;
  /** The file holds deletes, so a false claim about it can bring back any row. */
  isOfDeletes?: boolean;
}

export interface Deletes {
  /** Changes whenever the deleted rows do. */
  key: string;
  vector?: DeletionVector;
  /** Parquet files of paths and row numbers. They call this data file `target`. */
  positions?: { target: string; files: FileVersion[] };
  /** Parquet files of rows. A row is deleted if it equals one of them in the fields with these ids. */
  equalities?: { file: FileVersion; ids: number[] }[];
}

/** Each file that an engine has to open for the rows of `files`, once. */
export function filesOpened(files: DataFile[]): DataFile[] {
  const all = files.flatMap((file) => [file, ...(file.deletes?.equalities ?? []).map((equality) => equality.file)]);
  return [...new Map(all.map((file) => [file.path, file])).values()];
}

/** A bitmap of row numbers. In a file it lies between its length and its checksum, which `offset` and `length` span. */
export type DeletionVector = { bytes: Uint8Array } | { file: FileVersion; offset: number; length: number };

/** A table at one moment. */
export interface TableListing {
  format: TableFormat;
  /** The folder that its files are named from. */
  root: string;
  /** A Delta version or an Iceberg snapshot id. A bare folder has none. */
  version?: string;
  schema?: TableSchema;
  /** Sorted by path. Only in the format `parquet` are they, read as they stand, the table's rows. */
  files: DataFile[];
}

/** A listing that may be partial, with what the audit needs besides. */
export interface Inspection extends TableListing {
  /** Engines skip these on their statistics too. */
  deleteFiles?: DataFile[];
  /** Why some of the table's rows are not among `files`. */
  gaps: Unchecked[];
  /** What can be said of the log without reading data. */
  notes: AuditNotes;
}

/** A commit that rearranged a table's rows and changed none. */
export interface LayoutChange {
  version: string;
  at: Date;
  /** Such as `OPTIMIZE ZORDER BY (day, tenant)`. */
  operation: string;
}

/** What the folder of each format provides. It throws `Unreadable` if the log cannot be followed at all. */
export interface LogReader {
  inspect(path: string, version?: string): Promise<Inspection>;
  /** The recent ones, oldest first. */
  layoutChanges(path: string): Promise<LayoutChange[]>;
}
