import { dirname, sep } from "node:path";
import type { AuditNotes, Unchecked } from "../../core/finding.js";
import { remember } from "../../core/remember.js";
import { noNotes } from "../../metadata/auditor/notebook.js";
import type { FileVersion } from "../../metadata/files/file-version.js";
import { changedWithin } from "../../metadata/files/snapshot.js";
import { summaryFiles } from "../../metadata/files/summary-files.js";
import type { Inspection } from "../../metadata/files/table.js";
import { type AuditUnit, unitOf } from "./unit.js";

/** A writer puts its data files down first and the summary last. Until then the two are not held against each other. */
const SUMMARY_GRACE_MS = 60_000;

/** All that there is to audit in a table, which is configured as `path`. */
export async function unitsOfTable(
  table: string,
  path: string,
  listing: Inspection,
  graceMs = SUMMARY_GRACE_MS,
): Promise<AuditUnit[]> {
  const { format, root, files } = listing;
  const summaries = format === "parquet" && root === path ? await summaryFiles(root, files) : [];
  return [
    ...[...files, ...(listing.deleteFiles ?? [])].map((file) => unitOf({ table, root, file })),
    ...unitsOfLog(table, listing),
    ...summaries.flatMap((summary) => {
      const covered = files.filter((file) => file.path.startsWith(dirname(summary.path) + sep));
      const isAhead = (file: FileVersion): boolean =>
        file.changedNs > summary.changedNs && changedWithin([file], graceMs);
      const whole = unitOf({ table, root, summary }, covered.map((file) => file.path).join("\n"));
      return [whole, ...covered.filter((file) => !isAhead(file)).map((file) => unitOf({ table, root, summary, file }))];
    }),
  ];
}

/** One for each file that the listing itself has something to say about. */
function unitsOfLog(table: string, { root, gaps, notes }: Inspection): AuditUnit[] {
  const byFile = new Map<string, AuditNotes>();
  for (const finding of notes.findings) remember(byFile, finding.file, noNotes).findings.push(finding);
  for (const hazard of notes.hazards) remember(byFile, hazard.file, noNotes).hazards.push(hazard);
  for (const unchecked of [...gaps.filter((gap) => !isUnavailable(gap)), ...notes.unchecked])
    remember(byFile, unchecked.file, noNotes).unchecked.push(unchecked);
  // Each commit of an Iceberg table repeats the same claims in a new manifest list.
  const keyOf = (found: AuditNotes): string =>
    JSON.stringify([root, found], (field, value) => (field === "log" ? undefined : value));
  return [...byFile].map(([name, found]) => unitOf({ table, root, noted: { name, ...found } }, keyOf(found)));
}

/** An outage says nothing of a file, so it is never recorded. */
export function isUnavailable({ cause }: Unchecked): boolean {
  return cause === "unavailable";
}
