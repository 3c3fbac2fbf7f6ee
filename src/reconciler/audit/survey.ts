import { firstLineOf } from "../../core/errors.js";
import { remember } from "../../core/remember.js";
import { type Source, tableName } from "../../core/source.js";
import { storable } from "../../core/text.js";
import { Inconclusive } from "../../core/verdict.js";
import { Unreadable } from "../../metadata/auditor/unreadable.js";
import type { FileVersion } from "../../metadata/files/file-version.js";
import { findSnapshot } from "../../metadata/files/snapshot.js";
import { isUnder, SourceFiles } from "../../metadata/files/source-files.js";
import { findFiles, isAbsent, isFilled } from "../../metadata/files/storage.js";
import { inspectTable, layoutChanges, tableFiles } from "../../metadata/files/table-files.js";
import { readSnapshot } from "../../metadata/files/table-snapshot.js";
import type { CommitLabel } from "../../store/layout-labels.js";
import type { PendingSnapshot } from "../../store/snapshots.js";
import { isUnavailable, unitsOfTable } from "./table-units.js";
import { type AuditUnit, unitOf } from "./unit.js";

export interface SurveyRequest {
  source: Source;
  snapshots: PendingSnapshot[];
  looseFiles: string[];
  /** Those of open incidents, where a flawed file may turn up under another name. */
  looseFolders: string[];
}

export interface Survey {
  /** All that there is to audit, whether it has been or not. */
  units: AuditUnit[];
  /** The units of each snapshot, or why they cannot be told. */
  snapshots: Map<string, AuditUnit[] | "gone" | "refused">;
  /** Tables that could not be listed. */
  problems: string[];
  /** The roots that have anything in them. One that has nothing may be a disk that is not mounted. */
  filledRoots: string[];
  /** The tables that are there and could not be listed, so that what was last known of their files stands. */
  unlisted: string[];
  /** For the recent commits that rearranged a Delta or Iceberg table. */
  labels: CommitLabel[];
}

/** Lists a source's files as they are now, and reads none of them. */
export async function survey({ source, snapshots, looseFiles, looseFolders }: SurveyRequest): Promise<Survey> {
  const sourceFiles = new SourceFiles(source);
  const units = new Map<string, AuditUnit>();
  const add = (unit: AuditUnit): AuditUnit => remember(units, unit.key, () => unit);
  const addLoose = (file: FileVersion): AuditUnit => add(unitOf({ table: null, root: sourceFiles.rootOf(file), file }));

  const problems: string[] = [];
  const unlisted: string[] = [];
  const labels: CommitLabel[] = [];
  for (const [table, { path }] of Object.entries(source.tables)) {
    try {
      const listing = await inspectTable(path);
      const [gap] = listing.gaps;
      if (gap) problems.push(`${source.name}.${table}: ${gap.message}`);
      if (gap && listing.version === undefined) unlisted.push(table);
      if (isAbsent(listing.root)) problems.push(`${source.name}.${table}: ${path} does not exist.`);
      (await unitsOfTable(table, path, listing)).forEach(add);
      for (const { version, operation, at } of await layoutChanges(path, listing).catch(() => [])) {
        labels.push({
          table_name: table,
          layout_version: storable(`${operation.slice(0, 150)} at ${version}`),
          since: at,
        });
      }
    } catch (error) {
      unlisted.push(table);
      problems.push(`${source.name}.${table}: ${firstLineOf(error)}`);
    }
  }
  const folders = looseFolders.filter((folder) => isUnder(folder, source.roots));
  const siblings = await Promise.all(folders.map((folder) => tableFiles(folder).catch(() => [])));
  for (const file of [...(await findFiles(looseFiles, "/")).values(), ...siblings.flat()]) {
    if (await sourceFiles.holdsAll([file])) addLoose(file);
  }

  // Snapshots of one table differ by their appends, so they share a listing.
  const listings = new Map<string, Promise<FileVersion[]>>();
  const list = (pattern: string): Promise<FileVersion[]> =>
    remember(listings, pattern, () => sourceFiles.list(pattern));
  const resolve = async ({
    snapshot,
    paths,
  }: PendingSnapshot): Promise<AuditUnit[] | "gone" | "refused" | undefined> => {
    try {
      const { versions, ofFiles } = readSnapshot(snapshot);
      const logged = (await Promise.all([...versions].map(([name, version]) => unitsAt(source, name, version)))).flat();
      if (!ofFiles) return logged.map(add);
      const files = (await Promise.all(paths.map(list))).flat();
      const wasThere = findSnapshot(ofFiles, files);
      return wasThere && files.some(wasThere) ? [...logged.map(add), ...files.filter(wasThere).map(addLoose)] : "gone";
    } catch (error) {
      if (error instanceof Unreadable && error.reason === "unavailable") return undefined;
      return error instanceof Inconclusive ? "refused" : "gone";
    }
  };
  const resolved: Survey["snapshots"] = new Map();
  for (const pending of snapshots) {
    // One whose storage is away stays pending.
    const found = await resolve(pending);
    if (found) resolved.set(pending.snapshot, found);
  }
  // A query may name a table's file through a link.
  for (const unit of units.values()) if (unit.file) unit.table ??= await sourceFiles.tableOf(unit.file);
  const filled = await Promise.all(source.roots.map((root) => isFilled(root).catch(() => false)));
  const filledRoots = source.roots.filter((_, index) => filled[index]);
  return { units: [...units.values()], snapshots: resolved, problems, unlisted, labels, filledRoots };
}

/** An engine with a catalog gives the table's whole name. */
async function unitsAt(source: Source, name: string, version: string): Promise<AuditUnit[]> {
  const table = tableName(source, name) ?? tableName(source, name.split(".").at(-1) ?? "");
  const configured = source.tables[table ?? ""];
  if (!table || !configured) throw new Inconclusive("refused", "The snapshot names no table of the source.");
  const listing = await inspectTable(configured.path, version);
  for (const { cause, message } of listing.gaps.filter(isUnavailable)) throw new Unreadable(cause, message);
  return unitsOfTable(table, configured.path, listing);
}
