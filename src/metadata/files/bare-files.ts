import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { type FileVersion, statIfPresent, versionOf } from "./file-version.js";
import { icebergRootOf } from "./find-log.js";
import { glob, globBase } from "./glob.js";
import { byPath } from "./location.js";

const SIDECAR =
  /\.(md|txt|json|csv|tsv|crc|log|ya?ml|xml|html|sql|py|ipynb|tmp|part|bak|lock|inprogress)$|^(readme|license)$|\$folder\$$/i;

/**
 * The data files in a folder or glob, whatever a log may say of them, sorted by path. As in Spark, Trino and Hive,
 * names that start with `.` or `_` are not data, and a data file needs no suffix.
 */
export async function bareFiles(path: string): Promise<FileVersion[]> {
  const base = tableFolder(path);
  const files = statIfPresent(path)?.isDirectory()
    ? walk(path, []).sort(byPath)
    : glob(path).filter((found) => !relative(base, found.path).split(sep).some(isHidden));
  return files.filter((found) => !SIDECAR.test(basename(found.path)));
}

/** The folder of a table that is given as a file, a folder or a glob. */
export function tableFolder(path: string): string {
  const stats = statIfPresent(path);
  return stats?.isDirectory() ? path : stats ? (icebergRootOf(path) ?? dirname(path)) : globBase(path);
}

/** Unlike `**`, this follows links: a partition that was moved to another disk is still part of its table. */
function walk(folder: string, ancestors: string[]): FileVersion[] {
  const real = realpathSync.native(folder);
  if (ancestors.includes(real)) return [];
  return readdirSync(folder)
    .filter((name) => !isHidden(name))
    .map((name) => join(folder, name))
    .flatMap((path) => versionOf(path) ?? (statIfPresent(path)?.isDirectory() ? walk(path, [...ancestors, real]) : []));
}

function isHidden(name: string): boolean {
  return name.startsWith(".") || (name.startsWith("_") && !name.includes("="));
}
