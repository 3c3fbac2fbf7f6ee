import { basename, join, relative, sep } from "node:path";
import { UsageError } from "../../core/errors.js";
import { type FileVersion, statIfPresent, versionOf } from "./file-version.js";
import { escapeGlob, glob, globBase } from "./glob.js";

const SIDECAR =
  /\.(md|txt|json|csv|tsv|crc|log|ya?ml|xml|html|sql|py|ipynb|tmp|part|bak|lock|inprogress)$|^(readme|license)$|\$folder\$$/i;

/**
 * The data files of a table given as an absolute file, folder or glob, sorted by path. As in Spark, Trino and Hive,
 * names that start with `.` or `_` are not data, and a data file needs no suffix.
 */
export function tableFiles(path: string): FileVersion[] {
  const file = versionOf(path);
  if (file) return [file];
  const isFolder = statIfPresent(path)?.isDirectory() ?? false;
  const base = isFolder ? path : globBase(path);
  if (statIfPresent(join(base, "_delta_log"))) {
    throw new UsageError(`${base} is a Delta table, which is not supported: its folder also holds removed files.`);
  }
  return glob(isFolder ? join(escapeGlob(path), "**") : path).filter(
    (found) => !relative(base, found.path).split(sep).some(isHidden) && !SIDECAR.test(basename(found.path)),
  );
}

function isHidden(name: string): boolean {
  return name.startsWith(".") || (name.startsWith("_") && !name.includes("="));
}
