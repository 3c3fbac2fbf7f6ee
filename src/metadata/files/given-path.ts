import { statIfPresent } from "./file-version.js";
import { literalStart, resolvePattern } from "./glob.js";
import { absolutePath, isObject } from "./location.js";

/** The absolute form of a file, folder or glob that a person gave. A name that only looks like a glob stays a name. */
export function resolveGivenPath(folder: string, path: string): string {
  const absolute = absolutePath(folder, path);
  const isGlob = literalStart(path) !== path && !isObject(absolute) && !statIfPresent(absolute);
  return isGlob ? resolvePattern(folder, path) : absolute;
}
