import type { RowGroupRange } from "../../core/finding.js";
import type { Source } from "../../core/source.js";
import { auditFiles } from "../../metadata/audit-files.js";
import { SourceFiles } from "../../metadata/files/source-files.js";
import { claimsKey } from "../../metadata/files/table.js";
import { keyOfFile } from "../audit/unit.js";

const RANGES_KEPT = 5000;

export interface RangesRequest {
  source: Source;
  key: string;
  path: string;
  columns: string[];
}

/** Each row group's claimed and true range in some columns of one version of a file. */
export async function readRanges({ source, key, path, columns }: RangesRequest): Promise<RowGroupRange[] | "gone"> {
  const sourceFiles = new SourceFiles(source);
  const file = (await sourceFiles.versionsOf(path)).find((version) => keyOfFile(claimsKey(version)) === key);
  if (!file) return "gone";
  if (columns.length === 0) return [];
  const root = sourceFiles.rootOf(file);
  const topLevel = columns.flatMap((column) => [column, column.split(".")[0] ?? ""]);
  for await (const { ranges } of auditFiles([file], { root, columns: topLevel, ranges: true, threads: 1 })) {
    return ranges.filter(({ column }) => columns.includes(column)).slice(0, RANGES_KEPT);
  }
  return [];
}
