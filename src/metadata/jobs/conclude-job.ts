import type { FileAudit } from "../../core/finding.js";
import { judgeRowCount } from "../auditor/judge-counts.js";
import { addNotes, Notebook, noNotes, sortNotes } from "../auditor/notebook.js";
import { type Obstacle, obstacleOf } from "../auditor/unreadable.js";
import { type FileVersion, isUnchanged } from "../files/file-version.js";
import { isLogged } from "../files/table.js";
import { type Job, originOf, type ShareResult, wantedBy } from "./job.js";

/** Joins the results of a job's shares, and judges the claims that span them. */
export async function concludeJob(job: Job, shares: ShareResult[]): Promise<FileAudit> {
  const audit: FileAudit = {
    file: job.summary?.name ?? job.name,
    ...(job.summary && { data_file: job.name }),
    columns: shares.flatMap(({ columns }) => columns),
    bytes_read: shares.reduce((sum, share) => sum + share.bytes_read, 0),
    ranges: [],
    ...noNotes(),
  };
  const obstacle =
    changeIn(job.file) ??
    (job.summary && changeIn(job.summary.file)) ??
    shares
      .flatMap(({ unchecked }) => unchecked)
      .find(({ row_group, cause }) => row_group === null || cause === "unavailable" || cause === "changed");
  if (obstacle) {
    new Notebook(audit, originOf(job, null)).skip({ cause: obstacle.cause, message: obstacle.message });
    return audit;
  }
  for (const share of shares) addNotes(audit, share);
  const footer = shares.find((share) => share.footer)?.footer;
  const rows = footer ? judgeRowCounts(job, footer, shares, audit) : 0;
  if (footer?.tableColumns && isLogged(job.file)) {
    const sightings = shares.flatMap((share) => share.sightings);
    const found = { name: job.name, rows, rowGroups: footer.groupRows.length, stored: footer.tableColumns, sightings };
    await (await import("../tables/judge-entry.js")).judgeEntry(job.file, { ...found, isWanted: wantedBy(job) }, audit);
  }
  sortNotes(audit);
  audit.ranges = shares.flatMap(({ ranges }) => ranges).sort((a, b) => a.row_group - b.row_group);
  return audit;
}

/** Claims from one version of a file say nothing about values from another. */
export function changeIn(file: FileVersion): Obstacle | undefined {
  try {
    return isUnchanged(file) ? undefined : { cause: "changed", message: "the file changed while it was being read" };
  } catch (error) {
    return obstacleOf(error);
  }
}

/** Gives the rows that the file really has. */
function judgeRowCounts(
  job: Job,
  footer: NonNullable<ShareResult["footer"]>,
  shares: ShareResult[],
  audit: FileAudit,
): number {
  const notebook = (rowGroup: number | null, column: string | null = null): Notebook =>
    new Notebook(audit, { ...originOf(job, rowGroup, footer.createdBy), column });
  const countsByGroup = footer.groupRows.map((): ShareResult["counts"] => []);
  for (const count of shares.flatMap(({ counts }) => counts)) countsByGroup[count.rowGroup]?.push(count);
  const claimedRows = job.summary?.rowGroups.map(({ rows }) => rows) ?? footer.groupRows;

  let total = 0;
  for (const [rowGroup, counts] of countsByGroup.entries()) {
    const agreed = counts.every(({ rows }) => rows === counts[0]?.rows) ? counts[0]?.rows : undefined;
    total += agreed ?? footer.groupRows[rowGroup] ?? 0;
    const claimed = claimedRows[rowGroup];
    if (claimed === undefined) continue;
    for (const { column, rows } of agreed === undefined ? counts : [{ column: null, rows: agreed }]) {
      if (rows !== claimed) notebook(rowGroup, column).record(judgeRowCount("the row group's num_rows", claimed, rows));
    }
  }

  if (!job.summary) {
    notebook(null).record(judgeRowCount("the file's num_rows", footer.rows, total));
  } else if (claimedRows.length === 0 && total > 0) {
    const message = "the summary leaves out the rows of a data file";
    notebook(null).record([{ kind: "row_count", field: "file_path", message, claimed: "0", actual: String(total) }]);
  } else if (filledGroups(claimedRows) !== filledGroups(footer.groupRows)) {
    notebook(null).record(judgeRowCount("the summary", claimedRows.length, footer.groupRows.length, "row groups"));
  }
  return total;
}

/** Empty row groups at the end hide nothing. */
function filledGroups(groupRows: number[]): number {
  return groupRows.findLastIndex((rows) => rows > 0) + 1;
}
