import { hash } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { withFile } from "./byte-source.js";
import { type FileVersion, versionKey, versionOf } from "./file-version.js";
import { isObject } from "./location.js";
import { type DataFile, filesOpened } from "./table.js";

const DOWNLOADS_AT_ONCE = 16;
const PIECE_BYTES = 2 ** 23;
/** Copies that are not wanted now are kept for a later job while they take no more than this. */
const SPARE_BYTES = 2 ** 30;

/** Gives a file as an engine that reads only local files can open it. */
export type OnDisk = <File extends DataFile>(file: File) => File;

/** Downloads those of the files that are objects into the scratch folder, unless these versions are there already. */
export async function bringToDisk(files: DataFile[], scratch: string): Promise<OnDisk> {
  const objects = filesOpened(files).filter(({ path }) => isObject(path));
  if (objects.length === 0) return (file) => file;
  const folder = join(scratch, "objects");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  makeRoom(folder, new Set(objects.map(nameOf)));
  const { default: pMap } = await import("p-map");
  const fetch = async (file: FileVersion): Promise<[string, FileVersion]> => [file.path, await copyOf(file, folder)];
  const copies = new Map(await pMap(objects, fetch, { concurrency: DOWNLOADS_AT_ONCE }));
  const onDisk: OnDisk = (file) => {
    const equalities = file.deletes?.equalities?.map((equality) => ({ ...equality, file: onDisk(equality.file) }));
    const copy = copies.get(file.path);
    return {
      ...file,
      ...(copy && { ...copy, etag: undefined }),
      deletes: file.deletes && { ...file.deletes, equalities },
    };
  };
  return onDisk;
}

function nameOf(file: FileVersion): string {
  return `${file.size}-${hash("sha256", versionKey(file)).slice(0, 32)}`;
}

function makeRoom(folder: string, wanted: Set<string>): void {
  const spare = readdirSync(folder).filter((name) => !wanted.has(name));
  if (spare.reduce((sum, name) => sum + Number.parseInt(name, 10), 0) <= SPARE_BYTES) return;
  for (const name of spare) rmSync(join(folder, name), { recursive: true, force: true });
}

async function copyOf(file: FileVersion, folder: string): Promise<FileVersion> {
  // An engine reads Hive partitions from the path. No other part of a key is let into it.
  const partitions = dirname(file.path)
    .split("/")
    .filter((name) => name.includes("="));
  const path = join(folder, nameOf(file), ...partitions, "data");
  if (!versionOf(path)) {
    mkdirSync(dirname(path), { recursive: true });
    // A download that failed elsewhere may still be running, and a killed one leaves its part behind.
    const part = `${path}.${performance.now()}`;
    await download(file, part);
    renameSync(part, path);
  }
  return versionOf(path) as FileVersion;
}

async function download(file: FileVersion, path: string): Promise<void> {
  const copy = await open(path, "w");
  const piece = Buffer.allocUnsafeSlow(Math.min(file.size, PIECE_BYTES));
  await withFile(file, async (source) => {
    for (let offset = 0; offset < file.size; offset += piece.length) {
      const bytes = piece.subarray(0, file.size - offset);
      await source.read(bytes, offset);
      await copy.appendFile(bytes);
    }
  }).finally(() => copy.close());
}
