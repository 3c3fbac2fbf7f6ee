import type { FileVersion } from "./file-version.js";

/** `parquet` is a bare file, folder or glob. The others have a log that says which files and rows are live. */
export type TableFormat = "parquet" | "delta" | "iceberg";

/** A live file of a table. It is plain data, so it can cross between processes. */
export interface DataFile extends FileVersion {
  /** Its partition, where a log states it. In a bare folder, see `hivePartitions`. */
  partition?: Record<string, string | null>;
  /** Set when the table has deleted some of its rows. */
  deletes?: Deletes;
}

export interface Deletes {
  /** Changes whenever the deleted rows do. */
  key: string;
}

/** A table at one moment. */
export interface TableListing {
  format: TableFormat;
  /** The folder that its files are named from. */
  root: string;
  /** A Delta version or an Iceberg snapshot id. A bare folder has none. */
  version?: string;
  /** Sorted by path. Only in the format `parquet` are they, read as they stand, the table's rows. */
  files: DataFile[];
}
