import type { ClaimKind } from "../../core/finding.js";
import { findTable, type Source } from "../../core/source.js";
import { inspectTable } from "../../metadata/files/table-files.js";
import type { Explanation } from "../engine.js";
import { findCauseInFiles } from "../file-cause.js";
import type { Scan } from "./plan.js";

const CLAIMS: ClaimKind[] = [
  "min",
  "max",
  "null_count",
  "row_count",
  "page_index",
  "bloom_filter",
  "dictionary",
  "partition",
];

/** Trino does not show its metadata, so the audit reads it, where the source says where a table's files are. */
export async function findCause(scans: Scan[], source: Source): Promise<Explanation> {
  const paths = new Map<string, string | undefined>();
  const unlisted = new Set<string>();
  for (const { table, snapshotId } of scans) {
    const path = (findTable(source, table) ?? findTable(source, table.split(".").at(-1) ?? ""))?.path;
    if (path) paths.set(path, snapshotId);
    else unlisted.add(table);
  }
  const listings = await Promise.all([...paths].map(([path, snapshotId]) => inspectTable(path, snapshotId)));
  const columns = [...new Set(scans.flatMap(({ words }) => words))];
  const noted = listings.map(({ notes, gaps }) => ({ ...notes, unchecked: [...notes.unchecked, ...gaps] }));
  const found = await findCauseInFiles(
    {
      files: listings.flatMap(({ files, deleteFiles = [] }) => [...files, ...deleteFiles]),
      columns,
      claims: CLAIMS,
      noted,
    },
    source,
  );
  if (found.cause === "metadata" || unlisted.size === 0) return found;
  return {
    ...found,
    cause: "unknown",
    culprit: `To have the cause found, add ${[...unlisted].join(", ")} to the source's tables.`,
  };
}
