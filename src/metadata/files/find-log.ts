import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { statIfPresent } from "./file-version.js";
import { childOf } from "./location.js";
import type { LoggedFormat } from "./table.js";

export const DELTA_LOG = "_delta_log";
/** As a file system or a catalog names a version of an Iceberg table. It captures the number. */
export const ICEBERG_METADATA = /^(?:v(?=\d+\.)|(?=\d+-))(\d+)(?:-[\da-f-]+)?(?:\.gz)?\.metadata\.json(?:\.gz)?$/;

export const FORMAT_NAMES: Record<LoggedFormat, string> = { delta: "Delta", iceberg: "Iceberg" };

export interface LoggedTable {
  format: LoggedFormat;
  root: string;
}

/** The table's folder, if `path` names one of an Iceberg table's metadata files. */
export function icebergRootOf(path: string): string | undefined {
  return /^[^*?[]*\.metadata\.json(\.gz)?$/.test(basename(path)) ? dirname(dirname(path)) : undefined;
}

/** The Delta or Iceberg table that a folder is, or lies in. */
export async function tableAround(folder: string): Promise<LoggedTable | undefined> {
  const format = formatOf(folder);
  if (format) return { format, root: folder };
  return dirname(folder) === folder ? undefined : tableAround(dirname(folder));
}

/** A Delta or Iceberg table below `root` that one of `paths` lies in. */
export function tableAmong(paths: string[], root: string): LoggedTable | undefined {
  for (const folder of foldersBetween(root, paths)) {
    const format = formatOf(folder);
    if (format) return { format, root: folder };
  }
  return undefined;
}

/** The folders below `root` that lead to any of `paths`. */
export function foldersBetween(root: string, paths: string[]): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let folder = dirname(path); folder.length > root.length && !folders.has(folder); folder = dirname(folder)) {
      folders.add(folder);
    }
  }
  return folders;
}

function formatOf(folder: string): LoggedFormat | undefined {
  if (statIfPresent(childOf(folder, DELTA_LOG))) return "delta";
  const metadata = childOf(folder, "metadata");
  const isIceberg =
    statIfPresent(metadata)?.isDirectory() && readdirSync(metadata).some((name) => ICEBERG_METADATA.test(name));
  return isIceberg ? "iceberg" : undefined;
}
