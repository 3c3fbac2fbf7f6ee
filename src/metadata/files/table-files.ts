import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { UsageError } from "../../core/errors.js";
import { type FileVersion, statIfPresent, versionOf } from "./file-version.js";
import { glob, globBase } from "./glob.js";
import type { DataFile, TableListing } from "./table.js";

const SIDECAR =
  /\.(md|txt|json|csv|tsv|crc|log|ya?ml|xml|html|sql|py|ipynb|tmp|part|bak|lock|inprogress)$|^(readme|license)$|\$folder\$$/i;

/** Lists a table that is given as an absolute file, folder or glob. */
export async function listTable(path: string): Promise<TableListing> {
  return { format: "parquet", root: tableFolder(path), files: bareFiles(path) };
}

export async function tableFiles(path: string): Promise<DataFile[]> {
  return (await listTable(path)).files;
}

/** As in Spark, Trino and Hive, names that start with `.` or `_` are not data, and a data file needs no suffix. */
function bareFiles(path: string): FileVersion[] {
  const file = versionOf(path);
  if (file) return [file];
  const isFolder = statIfPresent(path)?.isDirectory() ?? false;
  const base = isFolder ? path : globBase(path);
  if (statIfPresent(join(base, "_delta_log"))) {
    throw new UsageError(`${base} is a Delta table, which is not supported: its folder also holds removed files.`);
  }
  const files = isFolder
    ? walk(path, []).sort((a, b) => (a.path < b.path ? -1 : 1))
    : glob(path).filter((found) => !relative(base, found.path).split(sep).some(isHidden));
  return files.filter((found) => !SIDECAR.test(basename(found.path)));
}

/** The folder of a table that is given as a file, a folder or a glob. */
export function tableFolder(path: string): string {
  const stats = statIfPresent(path);
  return stats?.isDirectory() ? path : stats ? dirname(path) : globBase(path);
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
