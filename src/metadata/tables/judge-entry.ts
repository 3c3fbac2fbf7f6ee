import type { AuditNotes } from "../../core/finding.js";
import { remember } from "../../core/remember.js";
import { judgeColumn } from "../auditor/judge-column.js";
import { judgeRowCount } from "../auditor/judge-counts.js";
import { Notebook } from "../auditor/notebook.js";
import { accumulate, nothingObserved, type Observed, observeConstant } from "../auditor/observed.js";
import type { LoggedFile } from "../files/table.js";
import { claimsOf } from "./claims.js";
import { deletedRows } from "./deleted-rows.js";
import type { Sighting } from "./observer.js";
import { ambiguousNames, type Column } from "./schema.js";

/** What the audit found in a whole data file. */
export interface FileSighting {
  name: string;
  rows: number;
  rowGroups: number;
  /** The table's columns that the file has. */
  stored: string[];
  sightings: Sighting[];
  /** Whether a top-level column was to be audited. */
  isWanted(name: string): boolean;
}

/** Holds what a table's log says of a data file against the values. */
export async function judgeEntry(file: LoggedFile, found: FileSighting, notes: AuditNotes): Promise<void> {
  const { log, writer } = file.entry;
  const claims = claimsOf(file.entry);
  const notebook = (column: string | null): Notebook =>
    new Notebook(notes, { file: found.name, row_group: null, column, log, created_by: writer, firstRow: 0 });
  for (const { column, ...obstacle } of claims.unchecked) notebook(column).skip(obstacle);
  for (const { field, value } of claims.rows) notebook(null).record(judgeRowCount(field, value, found.rows));

  const deleted = claims.ofLiveRows ? await notebook(null).attempt("deleted rows", () => deletedRows(file)) : [];
  if (!deleted) return;
  const liveRows = found.rows - deleted.filter((row) => row < found.rows).length;
  if (claims.deletedRows) {
    const { field, value } = claims.deletedRows;
    notebook(null).record(judgeRowCount(field, value, found.rows - liveRows, "deleted rows"));
  }

  const ambiguous = ambiguousNames(file.entry.schema);
  for (const name of ambiguous) {
    notebook(name).skip({ cause: "unsupported", message: "the table's claims: two columns have this dotted path" });
  }
  const byColumn = new Map<string, Sighting[]>(found.stored.map((column) => [column, []]));
  for (const sighting of found.sightings.toSorted((a, b) => a.rowGroup - b.rowGroup)) {
    remember(byColumn, sighting.column, () => []).push(sighting);
  }
  /** Undefined if a chunk was not read, which is then listed as unchecked already, or was not asked for. */
  const observe = ({ name, ancestry }: Column): Observed | undefined => {
    const sightings = byColumn.get(name);
    if (!found.isWanted(ancestry[0]?.name ?? "") || ambiguous.has(name)) return undefined;
    if (!sightings) return observeConstant(claims.constants.get(name) ?? null, liveRows);
    const total = nothingObserved();
    for (const { observed } of sightings) accumulate(total, observed);
    return sightings.length === found.rowGroups ? total : undefined;
  };

  for (const statistics of claims.statistics) {
    const observed = observe(statistics.column);
    if (observed) notebook(statistics.column.name).record(judgeColumn(statistics, observed));
  }
  for (const [index, { column, field, judge }] of claims.partitions.entries()) {
    const observed = observe(column);
    const stray = byColumn.get(column.name)?.find(({ strays }) => strays[index])?.strays[index];
    if (observed) await notebook(column.name).judge(field, () => judge(observed, stray));
  }
  if (file.entry.isOfDeletes) spreadOverAllColumns(notes);
}

/** A delete file's columns are not those that a query would be wrong in. */
function spreadOverAllColumns({ findings, hazards, unchecked }: AuditNotes): void {
  for (const note of [...findings, ...hazards, ...unchecked].filter(({ column }) => column !== null)) {
    Object.assign(note, { column: null, message: `${note.message}, in column ${note.column} of a delete file` });
  }
}
