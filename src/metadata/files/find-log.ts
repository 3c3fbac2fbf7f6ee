import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { UsageError } from "../../core/errors.js";
import { type FileVersion, statIfPresent } from "./file-version.js";
import { childOf, isObject, parentOf } from "./location.js";
import { s3 } from "./storage.js";
import type { LoggedFormat } from "./table.js";

export const DELTA_LOG = "_delta_log";
export const LOG_FOLDERS = [DELTA_LOG, "metadata"];
/** A version of an Iceberg table. A bare UUID is a Hadoop catalog's commit that is under way, or has failed. */
export const ICEBERG_METADATA = /^(?!\.|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\.).+\.metadata\.json(?:\.gz)?$/;

export const FORMAT_NAMES: Record<LoggedFormat, string> = { delta: "Delta", iceberg: "Iceberg" };

export interface LoggedTable {
  format: LoggedFormat;
  root: string;
}

/** The table's folder, if `path` names one of an Iceberg table's metadata files. */
export function icebergRootOf(path: string): string | undefined {
  return /^[^*?[]*\.metadata\.json(\.gz)?$/.test(basename(path)) ? parentOf(dirname(path)) : undefined;
}

/** The Delta or Iceberg table that a folder is, or lies in. */
export async function tableAround(start: string): Promise<LoggedTable | undefined> {
  let child = start;
  for (let folder: string | undefined = start; folder !== undefined; folder = parentOf(folder)) {
    const table = isObject(folder) ? await tableOfObjectsAt(folder, folder !== start, child) : tableAt(folder);
    if (table) return table;
    child = folder;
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

export function tableAt(root: string): LoggedTable | undefined {
  if (statIfPresent(childOf(root, DELTA_LOG))) return { format: "delta", root };
  const metadata = childOf(root, "metadata");
  const names = statIfPresent(metadata)?.isDirectory() ? readdirSync(metadata) : [];
  return names.some((name) => ICEBERG_METADATA.test(name)) ? { format: "iceberg", root } : undefined;
}

async function tableOfObjectsAt(root: string, mayBeDenied: boolean, child: string): Promise<LoggedTable | undefined> {
  const { listObjects, unlessDenied } = await s3();
  const options = { shallow: true, until: ({ path }: FileVersion) => tableShownBy(path) !== undefined };
  const listings = Promise.all(LOG_FOLDERS.map((name) => listObjects(childOf(root, `${name}/`), options)));
  const objects = await (mayBeDenied ? listings.catch(unlessDenied(undefined)) : listings);
  // Credentials often end at a table's own prefix. If they end at a partition's, its table is out of sight.
  if (!objects && basename(child).includes("=")) {
    throw new UsageError(
      `${child} looks like a partition, and ${root} may not be listed, so it may be of a Delta or Iceberg table and hold removed files. Allow listing there, or name one file.`,
    );
  }
  return objects?.flat().flatMap(({ path }) => tableShownBy(path) ?? [])[0];
}

/** The table whose log a file belongs to, by its path alone. */
export function tableShownBy(path: string): LoggedTable | undefined {
  const folder = dirname(path);
  if (basename(folder) === DELTA_LOG) return { format: "delta", root: dirname(folder) };
  const isMetadata = basename(folder) === "metadata" && ICEBERG_METADATA.test(basename(path));
  return isMetadata ? { format: "iceberg", root: dirname(folder) } : undefined;
}
