import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type FileVersion, statIfPresent, versionOf } from "./file-version.js";
import { foldersBetween, icebergRootOf, LOG_FOLDERS, type LoggedTable, tableAt, tableShownBy } from "./find-log.js";
import { glob, globBase, globMatcher, literalStart } from "./glob.js";
import { byPath, childOf, isObject, reportName } from "./location.js";
import { s3 } from "./storage.js";

const SIDECAR =
  /\.(md|txt|json|csv|tsv|crc|log|ya?ml|xml|html|sql|py|ipynb|tmp|part|bak|lock|inprogress)$|^(readme|license)$|\$folder\$$/i;

export interface BareListing {
  files: FileVersion[];
  /** A Delta or Iceberg table further down that some of them lie in. */
  inner?: LoggedTable;
}

/**
 * The data files in a folder or glob, whatever a log may say of them, sorted by path. As in Spark, Trino and Hive,
 * names that start with `.` or `_` are not data, and a data file needs no suffix.
 */
export async function bareFiles(path: string): Promise<BareListing> {
  const base = tableFolder(path);
  const isShown = (file: FileVersion): boolean => !reportName(base, file.path).split("/").some(isHidden);
  const tables = new Map<string, LoggedTable | undefined>();
  let found: FileVersion[];
  let tableIn = (folder: string): LoggedTable | undefined => tables.get(folder);
  if (isObject(path)) {
    const objects = await (await s3()).listObjects(base === path ? childOf(path, "") : literalStart(path));
    for (const table of objects.flatMap((object) => tableShownBy(object.path) ?? [])) tables.set(table.root, table);
    const matches = base === path ? () => true : globMatcher(path);
    found = objects.filter((file) => isShown(file) && matches(file.path));
  } else if (statIfPresent(path)?.isDirectory()) {
    found = walk(path, [], tables);
  } else {
    found = glob(path).filter(isShown);
    tableIn = tableAt;
  }
  const files = found.filter((file) => !SIDECAR.test(basename(file.path))).sort(byPath);
  const folders = foldersBetween(
    base,
    files.map((file) => file.path),
  );
  return { files, inner: [...folders].map(tableIn).find(Boolean) };
}

/** The folder of a table that is given as a file, a folder or a glob. An object is taken for a folder. */
export function tableFolder(path: string): string {
  if (isObject(path)) return icebergRootOf(path) ?? globBase(path);
  const stats = statIfPresent(path);
  return stats?.isDirectory() ? path : stats ? (icebergRootOf(path) ?? dirname(path)) : globBase(path);
}

/**
 * Unlike `**`, this follows links: a partition that was moved to another disk is still part of its table.
 * The tables that it passes go into `tables`.
 */
function walk(folder: string, ancestors: string[], tables: Map<string, LoggedTable | undefined>): FileVersion[] {
  const real = realpathSync.native(folder);
  if (ancestors.includes(real)) return [];
  const names = readdirSync(folder);
  if (names.some((name) => LOG_FOLDERS.includes(name))) tables.set(folder, tableAt(folder));
  return names
    .filter((name) => !isHidden(name))
    .map((name) => join(folder, name))
    .flatMap(
      (path) => versionOf(path) ?? (statIfPresent(path)?.isDirectory() ? walk(path, [...ancestors, real], tables) : []),
    );
}

function isHidden(name: string): boolean {
  return name.startsWith(".") || (name.startsWith("_") && !name.includes("="));
}
