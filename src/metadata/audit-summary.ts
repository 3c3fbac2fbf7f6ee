import { dirname, isAbsolute, normalize } from "node:path";
import type { FileAudit } from "../core/finding.js";
import { type AuditOptions, jobFor } from "./audit-files.js";
import { judgeRowCount } from "./auditor/judge-counts.js";
import { Notebook, noNotes, type Objection, type Origin } from "./auditor/notebook.js";
import { obstacleOf } from "./auditor/unreadable.js";
import { withFile } from "./files/byte-source.js";
import type { FileVersion } from "./files/file-version.js";
import { childOf, reportName } from "./files/location.js";
import { ReadWindow } from "./files/read-window.js";
import { findFiles } from "./files/storage.js";
import { tableFiles } from "./files/table-files.js";
import { changeIn } from "./jobs/conclude-job.js";
import type { Job, SummaryClaims } from "./jobs/job.js";
import { runJobs } from "./jobs/run-jobs.js";
import { type Footer, type RowGroup, readFooter } from "./parquet/format/footer.js";

export interface SummaryOptions extends AuditOptions {
  /** Read these data files only. By default: all that the summary names, and all others in its folder. */
  files?: FileVersion[];
}

type NotebookAt = (place: Partial<Origin>) => Notebook;

/**
 * Holds a `_metadata` summary against the values in the data files. The first result is about the summary as a whole,
 * such as files that it names and that are gone. One with `data_file` set follows for each data file.
 */
export async function* auditSummary(summary: FileVersion, options: SummaryOptions): AsyncGenerator<FileAudit> {
  const name = reportName(options.root, summary.path);
  const audit: FileAudit = { file: name, columns: [], bytes_read: 0, ranges: [], ...noNotes() };
  const origin: Origin = { file: name, row_group: null, column: null, created_by: null, firstRow: 0 };
  let jobs: Job[] = [];
  try {
    const footer = await withFile(summary, (source) => {
      const window = new ReadWindow(source);
      return readFooter(window).finally(() => {
        audit.bytes_read = window.bytesRead;
      });
    });
    audit.columns = footer.leaves.map((leaf) => leaf.name);
    const notebook: NotebookAt = (place) => new Notebook(audit, { ...origin, created_by: footer.createdBy, ...place });
    jobs = await planJobs(summary, footer, notebook, options);
  } catch (error) {
    new Notebook(audit, origin).skip(obstacleOf(error));
  }

  const change = changeIn(summary);
  if (change) new Notebook(Object.assign(audit, noNotes()), origin).skip(change);
  yield audit;
  if (!change) yield* runJobs(jobs, options);
}

/** Judges what needs no data file read, and returns the jobs for the rest. */
async function planJobs(
  summary: FileVersion,
  footer: Footer,
  notebook: NotebookAt,
  options: SummaryOptions,
): Promise<Job[]> {
  const { rowGroups, createdBy, leaves } = footer;
  // A summary of the schema alone claims nothing.
  if (rowGroups.length === 0) return [];
  notebook({}).record(judgeRowCount("the summary's num_rows", footer.rows, totalRows(rowGroups)));

  const folder = childOf(dirname(summary.path), "");
  const described = new Map<string, SummaryClaims["rowGroups"]>();
  let namesEveryFile = true;
  for (const [number, group] of rowGroups.entries()) {
    const name = normalize(group.chunks[0]?.filePath ?? "");
    const path = isAbsolute(name) ? name : folder + name;
    if (path.startsWith(folder) && !/^\.\.?(\/|$)/.test(name)) {
      described.set(path, [...(described.get(path) ?? []), { ...group, number }]);
    } else {
      namesEveryFile = false;
      notebook({ row_group: number }).skip({ cause: "unsupported", message: "it names no file in its folder" });
    }
  }

  const found = await findFiles([...described.keys()], folder);
  const present = [...described].flatMap(([path, groups]) => {
    const file = found.get(path);
    const place = { row_group: groups[0]?.number ?? null, data_file: reportName(options.root, path) };
    if (!file) notebook(place).record([missingFile(totalRows(groups))]);
    return file ?? [];
  });
  const omitted = async (): Promise<FileVersion[]> =>
    (await tableFiles(dirname(summary.path))).filter(({ path }) => !described.has(path));
  const claims = { file: summary, name: reportName(options.root, summary.path), createdBy, leaves };
  return (options.files ?? [...present, ...(await omitted())])
    .filter(({ path }) => described.has(path) || (namesEveryFile && path.startsWith(folder)))
    .map((file) => ({ ...jobFor(file, options), summary: { ...claims, rowGroups: described.get(file.path) ?? [] } }));
}

function totalRows(groups: RowGroup[]): number {
  return groups.reduce((sum, { rows }) => sum + rows, 0);
}

function missingFile(rows: number): Objection {
  const message = "the summary counts rows in a file that is gone";
  return { kind: "row_count", field: "file_path", message, claimed: String(rows), actual: "0" };
}
