import { statIfPresent } from "./file-version.js";
import { globBase, literalStart, resolvePattern } from "./glob.js";
import { absolutePath, isObject } from "./location.js";

/** The absolute form of a file, folder or glob that a person gave. A name that only looks like a glob stays a name. */
export function resolveGivenPath(folder: string, path: string): string {
  const absolute = absolutePath(folder, path);
  const isGlob = literalStart(path) !== path && !isObject(absolute) && !statIfPresent(absolute);
  return isGlob ? resolvePattern(folder, path) : absolute;
}

/** The deepest path that holds all of a file, folder or glob. */
export function baseOf(path: string): string {
  const base = globBase(path);
  return base !== path && !isObject(path) && statIfPresent(path) ? path : base;
}
