export type ClaimKind =
  | "min"
  | "max"
  | "null_count"
  | "row_count"
  | "page_index"
  | "bloom_filter"
  | "dictionary"
  | "partition"
  | "index"
  | "constraint"
  | "cache";

/** Values are exact text, such as `-5.00` or `2024-01-01T00:00:00.000000001Z`. Null where there is no bound. */
export interface ValueRange {
  min: string | null;
  max: string | null;
}

export interface Place {
  /** Relative to the audited path, with forward slashes. */
  file: string;
  /** From 0. Null for a whole file. */
  row_group: number | null;
  /** The dotted path of a leaf column. Null for all of them. */
  column: string | null;
  /** When `file` is a summary: the data file that the claim is about. */
  data_file?: string;
}

/** A claim in the metadata that the values contradict. */
export interface Finding extends Place {
  kind: ClaimKind;
  /** Where the claim stands, in the format's own words, such as `max_value` or `boundary_order`. */
  field: string;
  /** What is wrong. It quotes no values, which may be personal data. */
  message: string;
  claimed: string;
  actual: string;
  /** A row that proves it, from 0 within the data file. Null where no single row does. */
  row: number | null;
  /** The first data page of the column chunk with this fault, from 0. */
  page?: number;
  claimed_range?: ValueRange;
  actual_range?: ValueRange;
  /** For a claim in a table's log: the commit, checkpoint or manifest that holds it. */
  log?: string;
  /** The software that wrote the claim. */
  created_by: string | null;
}

/** A version of a file that makes false claims. */
export interface FlawedFile {
  version: string;
  path: string;
  /** Null for a file that is in no configured table. */
  table: string | null;
  findings: Finding[];
}

/** The fields that quote the data. */
export type ValueField = "claimed" | "actual" | "claimed_range" | "actual_range";

export function withoutValues<Note extends Finding>(note: Note): Omit<Note, ValueField> {
  const { claimed, actual, claimed_range, actual_range, ...rest } = note;
  return rest;
}

export type HazardName =
  | "nan_outside_bounds"
  | "nan_bound"
  | "inexact_bound"
  | "truncated_max"
  | "partition_folder"
  | "unordered_bounds"
  | "boolean_bloom_filter"
  | "float16_bloom_filter";

/** Valid metadata that real readers are known to misread. */
export interface Hazard extends Finding {
  hazard: HazardName;
}

export type UncheckedCause =
  | "truncated"
  | "changed"
  | "missing"
  | "io_error"
  | "unavailable"
  | "not_parquet"
  | "corrupt"
  | "encrypted"
  | "unsupported"
  | "too_large";

/** Claims that could not be held against the values. */
export interface Unchecked extends Place {
  cause: UncheckedCause;
  message: string;
}

export interface AuditNotes {
  findings: Finding[];
  hazards: Hazard[];
  unchecked: Unchecked[];
}

export interface RowGroupRange {
  row_group: number;
  column: string;
  claimed: ValueRange;
  actual: ValueRange;
}

export interface FileAudit extends AuditNotes {
  file: string;
  /** When `file` is a summary: the data file that its claims were held against. */
  data_file?: string;
  /** The dotted paths of all leaf columns. Empty when the footer could not be read. */
  columns: string[];
  bytes_read: number;
  /** Filled only on request. */
  ranges: RowGroupRange[];
}

export type AuditVerdict = "sound" | "unsound" | "incomplete";

export interface AuditReport extends AuditNotes {
  verdict: AuditVerdict;
  format: "parquet" | "delta" | "iceberg";
  /** The Delta version or Iceberg snapshot that was audited. */
  version: string | null;
  files: number;
  bytes_read: number;
}

export function auditVerdict({ findings, unchecked }: AuditNotes): AuditVerdict {
  if (findings.length > 0) return "unsound";
  return unchecked.length > 0 ? "incomplete" : "sound";
}
