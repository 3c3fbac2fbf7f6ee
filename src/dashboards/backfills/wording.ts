import type {
  Actor,
  CandidateFiles,
  Check,
  Declaration,
  FileChange,
  PartitionChange,
  ReplayedQuery,
} from "../../core/backfill.js";
import { formatBytes, formatNumber } from "../../core/format.js";
import type { Report } from "./report.js";

// The words that a report has in every format.

export const nameOf = ({ name, stated }: Actor): string => (stated === null ? name : `${name} (for ${stated})`);

export const numberOf = (amount: number | null | undefined): string =>
  typeof amount === "number" ? formatNumber(amount) : "unknown";

export const bytesOf = (bytes: number | null | undefined): string =>
  typeof bytes === "number" ? formatBytes(bytes) : "-";

export const partitionName = (partition: string): string => partition || "(the whole table)";

export function declared({ where, expect_unchanged, no_appends }: Declaration): string {
  const limits = [where !== null && `Only rows where ${where}`, expect_unchanged && "No change of content"];
  return `${limits.filter(Boolean).join(". ") || "Any change of content"}${no_appends ? ". No appends" : ""}`;
}

export function headline({ state, fault }: Report): string {
  if (state === "failed") return fault?.fix ? "Failed, and since fixed" : "Failed";
  return { passed: "Passed", incomplete: "Incomplete", abandoned: "Abandoned", open: "Open" }[state];
}

export const CHECK_NAMES: Record<Check["name"], string> = {
  content: "Content",
  audit: "Metadata",
  replay: "Queries",
  table: "Table",
};

export const PARTITION_CHANGES: Record<PartitionChange["change"], string> = {
  none: "none",
  appended: "appends only",
  layout: "same rows",
  content: "rows changed",
  unknown: "unknown",
};

export const isAppend = ({ change }: FileChange): boolean => change === "appended" || change === "absorbed";

export const changedPartitions = ({ partitions }: Report): PartitionChange[] =>
  partitions.filter(({ change }) => change !== "none");

/** Such as `16 of 16 → 2 of 15`. */
export function candidatesOf({ candidate_files: files }: ReplayedQuery): string | null {
  const part = (counted: CandidateFiles | null): string =>
    counted ? `${counted.candidates} of ${counted.files}` : "?";
  return files ? `${part(files.before)} → ${part(files.after)}` : null;
}
