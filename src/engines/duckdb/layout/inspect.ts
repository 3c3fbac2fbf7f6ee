import { firstLineOf, UsageError } from "../../../core/errors.js";
import { count } from "../../../core/format.js";
import type { Inspection, LayoutRequest, PredicateReport } from "../../../core/layout.js";
import type { Source } from "../../../core/source.js";
import { Inconclusive } from "../../../core/verdict.js";
import { isUnchanged, totalSize } from "../../../metadata/files/file-version.js";
import { type Column, Footers, type Group } from "../../../metadata/layout/footers.js";
import { chooseAxes, pictureOf } from "../../../metadata/layout/picture.js";
import { summarise } from "../../../metadata/layout/summary.js";
import { requireAffordable } from "../../affordable.js";
import { findCauseInFiles } from "../../file-cause.js";
import { columnNamesIn } from "../sql/predicate.js";
import { deskFor } from "../workbench.js";
import { extentsOf, isEverywhere } from "./extents.js";
import { parseFilters } from "./filters.js";
import { Probe } from "./probe.js";
import { tryPredicate } from "./try-predicate.js";

/** Reports a table's layout, and what a predicate makes of it. Errors may quote the predicate and the data. */
export async function inspect(request: LayoutRequest, scratch: string): Promise<Inspection> {
  const { path, where, draw } = request;
  const footers = await Footers.read(path);
  const report = summarise(footers);
  if (where === undefined || footers.files.length === 0) {
    const axes = draw && chooseAxes(footers, draw, []);
    return { report, picture: axes && pictureOf(footers, axes, [], []) };
  }
  try {
    const { where: tried, picture } = await inspectPredicate(where, footers, request, scratch);
    return { report: { ...report, where: tried }, picture };
  } catch (error) {
    if (!(error instanceof Inconclusive)) throw error;
    throw new UsageError(`The predicate cannot be run. ${firstLineOf(error.engineMessage ?? error)}`);
  }
}

async function inspectPredicate(
  where: string,
  footers: Footers,
  { source, draw }: LayoutRequest,
  scratch: string,
): Promise<Pick<Inspection, "picture"> & { where: PredicateReport }> {
  requireProbeable(footers, source);
  const { parser } = await deskFor({});
  const filters = await parseFilters(where, parser);
  const predicate = { class: "CONJUNCTION", type: "CONJUNCTION_AND", children: filters.map(({ node }) => node) };
  const names = columnNamesIn(predicate);
  const axes = draw && chooseAxes(footers, draw, names);
  const probe = await Probe.open(footers, source.budget, scratch);
  try {
    const { report, marks } = await tryPredicate(filters, footers, probe);
    const doubt = report.verdict === "sound" ? await checkBlindSpots(footers, names, source) : undefined;
    const extents = axes ? await extentsOf(predicate, axes, probe, parser) : [];
    if (!footers.files.every(isUnchanged))
      throw new UsageError("A file was rewritten or removed meanwhile. Try again.");
    const picture = axes && pictureOf(footers, axes, extents.some(isEverywhere) ? [] : extents, marks);
    return { where: { ...report, ...doubt }, picture };
  } finally {
    probe.close();
  }
}

function requireProbeable(footers: Footers, source: Source): void {
  requireAffordable(totalSize(footers.files), source.budget);
  for (const { name } of ["file_index", "file_row_number"].flatMap((name) => footers.columnsNamed(name))) {
    throw new UsageError(`The table's own column ${name} hides DuckDB's, so its rows cannot be traced to row groups.`);
  }
}

/** Even with pruning off, DuckDB believes a chunk that claims to be all NULL, and a folder's name over the file's values. */
async function checkBlindSpots(
  footers: Footers,
  names: string[],
  source: Source,
): Promise<Pick<PredicateReport, "verdict" | "detail"> | undefined> {
  const { files, groups, partitionColumns } = footers;
  const believedIn = ({ name, ranges }: Column): Group[] =>
    partitionColumns.includes(name) ? groups : groups.filter((_, index) => ranges[index] === "all_null");
  const topLevel = new Set(names.map((name) => name.toLowerCase().split(".")[0]));
  const columns = footers.columns.filter(
    (column) => topLevel.has(column.path[0]?.toLowerCase()) && believedIn(column)[0],
  );
  if (columns.length === 0) return undefined;
  const suspects = new Set(columns.flatMap(believedIn).map(({ fileIndex }) => fileIndex));
  const { cause, findings } = await findCauseInFiles(
    {
      files: files.filter((_, index) => suspects.has(index)),
      columns: columns.map(({ path }) => path[0] ?? ""),
      claims: ["null_count", "partition"],
    },
    source,
  );
  const believes = "Even with pruning off, DuckDB believes null counts and folder names";
  if (cause === "unknown") return { verdict: "unverified", detail: `${believes}, and some could not be checked.` };
  const detail = `${believes}, and the audit finds ${count(findings.length, "false one")}. Matches may be hidden.`;
  return cause === "metadata" ? { verdict: "fault", detail } : undefined;
}
