import { readdirSync } from "node:fs";
import { withFile } from "./byte-source.js";
import { type FileVersion, statIfPresent, versionOf } from "./file-version.js";
import { childOf } from "./location.js";
import { ReadWindow } from "./read-window.js";

export async function findFile(path: string): Promise<FileVersion | undefined> {
  return versionOf(path);
}

/** Those of `paths` that are there, by path. Most lie under `_root`. */
export async function findFiles(paths: string[], _root: string): Promise<Map<string, FileVersion>> {
  return new Map(paths.flatMap((path) => versionOf(path) ?? []).map((file) => [file.path, file]));
}

/** The files right inside a folder. */
export async function filesIn(folder: string): Promise<FileVersion[]> {
  if (!statIfPresent(folder)?.isDirectory()) return [];
  return readdirSync(folder).flatMap((name) => versionOf(childOf(folder, name)) ?? []);
}

export function readBytes(file: FileVersion, offset = 0, length = file.size): Promise<Buffer> {
  return withFile(file, async (source) => {
    const bytes = await new ReadWindow(source).borrow(offset, length);
    return Buffer.from(bytes.buffer, bytes.byteOffset, length);
  });
}
