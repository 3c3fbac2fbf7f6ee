import { hash } from "node:crypto";
import { type FileVersion, versionKey } from "./file-version.js";

const FORMAT = /^files1:(\d{1,20}):[\da-f]+$/;

function newestChange(files: FileVersion[]): bigint {
  let newest = 0n;
  for (const { changedNs } of files) if (changedNs > newest) newest = changedNs;
  return newest;
}

/** Names a set of file versions. It carries their newest change time, so that later appends can be told from them. */
export function snapshotOf(files: FileVersion[]): string {
  const versions = [...new Set(files.map(versionKey))].sort().join("\n");
  return `files1:${newestChange(files)}:${hash("sha256", versions).slice(0, 32)}`;
}

/** A test for the files of `snapshot`, if all of them are still among `files`. */
export function findSnapshot(snapshot: string, files: FileVersion[]): ((file: FileVersion) => boolean) | undefined {
  const newest = FORMAT.exec(snapshot)?.[1];
  if (newest === undefined) return undefined;
  const wasThere = (file: FileVersion): boolean => file.changedNs <= BigInt(newest);
  return snapshotOf(files.filter(wasThere)) === snapshot ? wasThere : undefined;
}

export function changedWithin(files: FileVersion[], milliseconds: number): boolean {
  return Math.abs(Date.now() - Number(newestChange(files) / 1_000_000n)) < milliseconds;
}
