import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type FileVersion, statIfPresent, versionOf } from "./file-version.js";
import { icebergRootOf } from "./find-log.js";
import { glob, globBase, globMatcher, literalStart } from "./glob.js";
import { byPath, childOf, isObject, reportName } from "./location.js";
import { s3 } from "./storage.js";

const SIDECAR =
  /\.(md|txt|json|csv|tsv|crc|log|ya?ml|xml|html|sql|py|ipynb|tmp|part|bak|lock|inprogress)$|^(readme|license)$|\$folder\$$/i;

/**
 * The data files in a folder or glob, whatever a log may say of them, sorted by path. As in Spark, Trino and Hive,
 * names that start with `.` or `_` are not data, and a data file needs no suffix. On S3, `objects` are all that were listed.
 */
export async function bareFiles(path: string): Promise<{ files: FileVersion[]; objects: FileVersion[] }> {
  const base = tableFolder(path);
  const isShown = (file: FileVersion): boolean => !reportName(base, file.path).split("/").some(isHidden);
  const objects = isObject(path)
    ? await (await s3()).listObjects(base === path ? childOf(path, "") : literalStart(path))
    : [];
  const matches = base === path ? () => true : globMatcher(path);
  const files = isObject(path)
    ? objects.filter((file) => isShown(file) && matches(file.path)).sort(byPath)
    : statIfPresent(path)?.isDirectory()
      ? walk(path, []).sort(byPath)
      : glob(path).filter(isShown);
  return { files: files.filter((found) => !SIDECAR.test(basename(found.path))), objects };
}

/** The folder of a table that is given as a file, a folder or a glob. An object is taken for a folder. */
export function tableFolder(path: string): string {
  if (isObject(path)) return icebergRootOf(path) ?? globBase(path);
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
