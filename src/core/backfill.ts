import type { Digest } from "./checksum/content.js";
import type { Finding, Place, UncheckedCause, ValueField } from "./finding.js";
import type { Cause, Reason, RunSummary, Verdict } from "./verdict.js";

export type BackfillVerdict = "passed" | "failed" | "incomplete";

export type BackfillState = "open" | "abandoned" | BackfillVerdict;

/** The one reason why a file's rows cannot be read that is known to quote no value. */
export const LOSSY =
  "DuckDB would drop digits of a decimal of over 38 digits, or the nanoseconds of an INT96 timestamp";

export interface TableName {
  source: string;
  table_name: string;
}

/** Where tokens are in use, `name` is the token's, and `stated` is what `--by` said. */
export interface Actor {
  name: string;
  stated: string | null;
}

export interface Declaration {
  reason: string;
  /** The predicate without its literals. */
  where: string | null;
  expect_unchanged: boolean;
  /** Nothing else writes to the table meanwhile, so every new file is the backfill's. */
  no_appends: boolean;
  layout_version: string | null;
}

/** Rows and checksum are null if a file could not be read. */
export interface Totals {
  files: number;
  bytes: number;
  rows: number | null;
  checksum: string | null;
}

/** A table at one moment. */
export interface Census {
  snapshot: string;
  /** Of a Delta or Iceberg table. */
  table_version: string | null;
  totals: Totals;
  files: { path: string; version: string; bytes: number; rows: number | null; checksum: string | null }[];
  partitions: (Totals & { partition: string })[];
}

export interface Check {
  name: "content" | "audit" | "replay" | "table";
  result: BackfillVerdict | "not_checked";
  /** It names no file or partition: `places` does. */
  detail: string;
  places: { path: string }[];
}

export interface PartitionChange {
  partition: string;
  /** `layout`: other files, with the same rows. */
  change: "none" | "appended" | "layout" | "content" | "unknown";
  before: Totals;
  /** Without the appends, but for any that were compacted into rows that changed. */
  after: Totals;
  appended: Totals;
}

export interface FileChange {
  path: string;
  /** `absorbed`: appended meanwhile, and then compacted. */
  change: "added" | "changed" | "removed" | "appended" | "absorbed";
  bytes: number;
  rows: number | null;
}

export interface ColumnChange {
  column: string;
  before: string | null;
  after: string | null;
}

/** The files that a Delta or Iceberg table's own statistics leave for a query, and all its live files. */
export interface CandidateFiles {
  candidates: number;
  files: number;
}

export interface ReplayedQuery {
  sample_id: number;
  query_hash: string;
  /** Without its literals. */
  query: string;
  verdict: Verdict;
  reason: Reason | null;
  cause: Cause | null;
  detail: string;
  /** The pruned run at `begin`, and at `end`. */
  before: RunSummary | null;
  after: RunSummary | null;
  /** Only on a Delta or Iceberg table. */
  candidate_files?: { before: CandidateFiles | null; after: CandidateFiles };
}

export interface Examination {
  checks: Check[];
  findings: Omit<Finding, ValueField>[];
  hazards: Omit<Finding, ValueField>[];
  unchecked: (Place & { cause: UncheckedCause; problem: string })[];
  queries: ReplayedQuery[];
}

export interface Changes {
  partitions: PartitionChange[];
  files: FileChange[];
  columns: ColumnChange[];
  /** The table's rows without the appends. Null if a neighbour's partitions, whose appends are not known, are among them. */
  without_appends: Digest | null;
  /** The rows outside `--where` at both ends, without appends and without any neighbour's partitions. */
  outside_before: Digest | null;
  outside: Digest | null;
}

/** The queries that ran on a table while it had a fault. */
export interface ExposureWindow {
  from: string;
  /** When this was counted. */
  until: string;
  runs: number;
  shapes: ExposedShape[];
}

export interface ExposedShape {
  query_hash: string;
  query: string;
  runs: number;
  mismatches: number;
  services: string[];
  first_at: string;
  last_at: string;
}

/** What each kind of ledger entry holds. Views read the summary, which has no name of a file or partition. */
export interface LedgerBodies {
  begun: {
    summary: Declaration & { files: number; rows: number | null; bytes: number };
    evidence: { census: Census; outside: Digest | null; baseline_digest: string; bytes_read: number };
  };
  ended: {
    summary: EndSummary;
    evidence: Examination & { census: Census | null; changes: Changes | null; exposure: ExposureWindow | null };
  };
  abandoned: { summary: { reason: string }; evidence: null };
  signed_off: { summary: { exception: string | null }; evidence: null };
  fixed: {
    summary: { by_backfill: string | null; exposed_runs: number };
    evidence: Pick<Examination, "checks" | "queries"> & { snapshot: string; exposure: ExposureWindow };
  };
  undeclared: {
    summary: { rewritten: number; removed: number };
    evidence: { files: Pick<FileChange, "path" | "change">[] };
  };
}

export interface EndSummary {
  verdict: BackfillVerdict;
  /** The details of the checks that did not pass. */
  problems: string;
  partitions_changed: number | null;
  files_written: number | null;
  files_appended: number | null;
  rows: number | null;
  bytes: number | null;
  /** What prunewatch read at the end, for checksums, the audit and replays. */
  bytes_read: number;
  /** What the queries that ran at both ends read, with pruning on. */
  query_bytes_before: number | null;
  query_bytes_after: number | null;
  exposed_from: string | null;
  exposed_runs: number | null;
}

export function verdictOf(checks: Check[]): BackfillVerdict {
  const has = (result: Check["result"]): boolean => checks.some((check) => check.result === result);
  return has("failed") ? "failed" : has("incomplete") ? "incomplete" : "passed";
}
