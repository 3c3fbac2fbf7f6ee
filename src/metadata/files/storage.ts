import { readdirSync } from "node:fs";
import { withFile } from "./byte-source.js";
import { type FileVersion, statIfPresent, versionOf } from "./file-version.js";
import { glob, globMatcher, literalStart } from "./glob.js";
import { byPath, childOf, isObject } from "./location.js";
import { ReadWindow } from "./read-window.js";

// What is asked of a local disk and of S3 alike.

/** The AWS SDK is loaded when a path first needs it. */
export const s3 = (): Promise<typeof import("./s3/objects.js")> => import("./s3/objects.js");

export async function findFile(path: string): Promise<FileVersion | undefined> {
  return isObject(path) ? (await s3()).findObject(path) : versionOf(path);
}

/** Those of `paths` that are there, by path and in their order. Most lie under `root`. */
export async function findFiles(paths: string[], root: string): Promise<Map<string, FileVersion>> {
  const objects = paths.filter(isObject);
  const found = new Map(
    (objects.length > 0 ? await (await s3()).findObjects(objects, root) : []).map((file) => [file.path, file]),
  );
  const files = paths.flatMap((path) => (isObject(path) ? found.get(path) : versionOf(path)) ?? []);
  return new Map(files.map((file) => [file.path, file]));
}

/** The files right inside a folder. */
export async function filesIn(folder: string): Promise<FileVersion[]> {
  if (isObject(folder)) return (await s3()).listObjects(childOf(folder, ""), { shallow: true });
  if (!statIfPresent(folder)?.isDirectory()) return [];
  return readdirSync(folder).flatMap((name) => versionOf(childOf(folder, name)) ?? []);
}

/** Whether a folder holds anything. One that does not may be a disk that is not mounted. */
export async function isFilled(folder: string): Promise<boolean> {
  if (isObject(folder)) return (await (await s3()).listObjects(childOf(folder, ""), { until: () => true })).length > 0;
  return (statIfPresent(folder)?.isDirectory() ?? false) && readdirSync(folder).length > 0;
}

/** A bucket has no folders that could be missing. */
export function isAbsent(path: string): boolean {
  return !isObject(path) && !statIfPresent(path);
}

/** The files that an absolute pattern matches, sorted by path. */
export async function filesMatching(pattern: string): Promise<FileVersion[]> {
  if (!isObject(pattern)) return glob(pattern);
  if (literalStart(pattern) === pattern) return [(await findFile(pattern)) ?? []].flat();
  const matches = globMatcher(pattern);
  return (await (await s3()).listObjects(literalStart(pattern))).filter(({ path }) => matches(path)).sort(byPath);
}

export function readBytes(file: FileVersion, offset = 0, length = file.size): Promise<Buffer> {
  return withFile(file, async (source) => {
    const bytes = await new ReadWindow(source).borrow(offset, length);
    return Buffer.from(bytes.buffer, bytes.byteOffset, length);
  });
}
