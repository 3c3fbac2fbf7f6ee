import type { CandidateFiles } from "../core/backfill.js";
import type { Content } from "../core/checksum/content.js";
import type { Source } from "../core/source.js";
import type { DataFile } from "../metadata/files/table.js";
import type { RerunRequest } from "./engine.js";

/** The engine's name for the type of each column, by the column's lower-case name. */
export type ColumnTypes = Record<string, string>;

/** The text of a partition's values, by lower-case column name. */
export type PartitionValues = Record<string, string | null>;

/** Where a partition's rows lie with respect to a predicate, as far as its own values tell. */
export type Placement = "inside" | "outside" | "mixed";

export interface PartitionedFile {
  file: DataFile;
  values: PartitionValues;
}

export interface ReaderRequest {
  source: Source;
  scratch: string;
  /** The types to give partition values. */
  types: ColumnTypes;
}

export interface FileContent {
  columns: ColumnTypes;
  /** The names of its columns and of the fields within them, in their own letter case, which checksums ignore. */
  spellings: string[];
  all: Content;
  /** Given a predicate: the rows for which it is false or NULL. */
  outside?: Content;
  /** Given a predicate: all rows, without the columns that it names. It knows a row again that has changed sides. */
  rest?: Content;
}

/** Reads a table's files one by one, with pruning off. A predicate is untrusted. Anything here may throw. */
export interface ContentReader {
  /** Of the partition values: as the table's log states them, or else inferred. */
  typesOf(files: PartitionedFile[]): ColumnTypes;
  /** Refuses a predicate that no file has the columns for, or that could mean something else later. */
  vet(request: ReaderRequest, predicate: string, files: PartitionedFile[]): Promise<void>;
  /** Reads no file. */
  place(request: ReaderRequest, predicate: string, partitions: PartitionValues[]): Promise<Placement[]>;
  /** Reads no file. Null unless the table has statistics of its own, and the query names it. */
  candidateFiles(request: RerunRequest, table: string): Promise<CandidateFiles | null>;
  read(
    request: ReaderRequest,
    predicate: string | null,
    files: (PartitionedFile & { placement: Placement })[],
  ): Promise<(FileContent | { problem: string })[]>;
}

/** Whichever engine queries a table, its files are read by this one. */
export function loadContentReader(): Promise<ContentReader> {
  return import("./duckdb/contents/reader.js");
}
