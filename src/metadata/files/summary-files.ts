import type { FileVersion } from "./file-version.js";
import { foldersBetween } from "./find-log.js";
import { childOf } from "./location.js";
import { findFiles } from "./storage.js";

export const SUMMARY_NAME = "_metadata";

/** The `_metadata` summaries in `root` and in every folder between it and a data file, sorted by path. */
export async function summaryFiles(root: string, dataFiles: FileVersion[]): Promise<FileVersion[]> {
  const paths = dataFiles.map(({ path }) => path);
  const candidates = [root, ...foldersBetween(root, paths)].sort().map((folder) => childOf(folder, SUMMARY_NAME));
  return [...(await findFiles(candidates, root)).values()];
}
