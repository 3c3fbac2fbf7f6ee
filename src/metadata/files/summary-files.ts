import { dirname, join } from "node:path";
import { type FileVersion, versionOf } from "./file-version.js";

export const SUMMARY_NAME = "_metadata";

/** The `_metadata` summaries in `root` and in every folder between it and a data file, sorted by path. */
export async function summaryFiles(root: string, dataFiles: FileVersion[]): Promise<FileVersion[]> {
  const folders = new Set([root]);
  for (const { path } of dataFiles) {
    for (let folder = dirname(path); folder.length > root.length && !folders.has(folder); folder = dirname(folder)) {
      folders.add(folder);
    }
  }
  return [...folders].sort().flatMap((folder) => versionOf(join(folder, SUMMARY_NAME)) ?? []);
}
