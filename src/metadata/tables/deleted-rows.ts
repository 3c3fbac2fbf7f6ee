import { Recent } from "../../core/recent.js";
import { remember } from "../../core/remember.js";
import { corrupt } from "../auditor/unreadable.js";
import { type FileVersion, versionKey } from "../files/file-version.js";
import { readBytes } from "../files/storage.js";
import type { DataFile } from "../files/table.js";
import { readDeletionVector } from "./deletion-vector.js";

/** One position delete file may speak of many data files. */
const positionFiles = new Recent<Map<string, number[]>>(64);

/** The numbers of the rows that the table has deleted by their position in a file, ascending. */
export async function deletedRows({ deletes }: DataFile): Promise<number[]> {
  if (deletes?.vector) return readDeletionVector(deletes.vector);
  const { target = "", files = [] } = deletes?.positions ?? {};
  const rows = new Set<number>();
  for (const file of files) for (const row of (await positionsIn(file)).get(target) ?? []) rows.add(row);
  return [...rows].sort((a, b) => a - b);
}

async function positionsIn(file: FileVersion): Promise<Map<string, number[]>> {
  const known = positionFiles.get(versionKey(file));
  if (known) return known;
  const { parquetRows } = await import("./parquet-rows.js");
  const byTarget = new Map<string, number[]>();
  for (const { file_path, pos } of await parquetRows(await readBytes(file), ["file_path", "pos"])) {
    if (typeof file_path !== "string" || typeof pos !== "bigint")
      throw corrupt("a position delete file lacks its columns");
    remember(byTarget, file_path, () => []).push(Number(pos));
  }
  positionFiles.set(versionKey(file), byTarget);
  return byTarget;
}
