import { homedir } from "node:os";
import { resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import type { Source } from "../../core/source.js";
import { statIfPresent } from "../../metadata/files/file-version.js";
import { resolveGivenPath } from "../../metadata/files/given-path.js";
import { globBase } from "../../metadata/files/glob.js";
import { isObject } from "../../metadata/files/location.js";
import { isAbsent } from "../../metadata/files/storage.js";

/** A shell expands `~` neither in a file nor after `NAME=`. */
const withHome = (path: string): string => path.replace(/^~(?=$|\/)/, homedir);

/** Of a table or a root, which may be on S3. */
export function resolveDataPath(folder: string, path: string): string {
  return resolveGivenPath(folder, withHome(path));
}

export function resolvePath(folder: string, path: string): string {
  if (/^\w{2,}:\/\//.test(path)) throw new UsageError(`${path} is a URL. Give a local file, folder or glob.`);
  return resolve(folder, withHome(path));
}

/** A bare name is left for the PATH. */
export function resolveProgram(folder: string, program: string | undefined): string | undefined {
  return program?.match(/[/\\]/) ? resolvePath(folder, program) : program;
}

/** A table may have no files yet, but the place for them has to exist. */
export function requirePaths({ name, tables, roots, database }: Source): void {
  if (database && !statIfPresent(database)?.isFile())
    throw new UsageError(`Source ${name}: there is no database file at ${database}.`);
  for (const [table, { path }] of Object.entries(tables)) {
    if (!isAbsent(path) || !isAbsent(globBase(path))) continue;
    throw new UsageError(`Table ${table}: ${path} does not exist. Give a Parquet file, a folder or a glob.`);
  }
  for (const root of roots.filter((path) => !isObject(path) && !statIfPresent(path)?.isDirectory())) {
    throw new UsageError(`Source ${name}: the root ${root} is not a folder. Correct it, or remove it from roots.`);
  }
}
