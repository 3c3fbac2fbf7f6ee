import { type BigIntStats, statSync } from "node:fs";
import { codeOf } from "../../core/errors.js";

/** A file at one moment. The change time moves on every write, even one that keeps the size and the mtime. */
export interface FileVersion {
  /** Absolute, or an `s3://` URL. Read it through `withFile`. */
  path: string;
  size: number;
  changedNs: bigint;
  /** Only an object has one. Its change time is in whole seconds, and does not tell its versions apart. */
  etag?: string;
}

/** Follows links. Undefined when nothing is there. */
export function statIfPresent(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    // Nothing can be at a path that is too long, or has a NUL.
    if (["ENOTDIR", "ENAMETOOLONG", "ERR_INVALID_ARG_VALUE"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** Of a local file. */
export function versionOf(path: string): FileVersion | undefined {
  const stats = statIfPresent(path);
  return stats?.isFile() ? { path, size: Number(stats.size), changedNs: stats.ctimeNs } : undefined;
}

/** Equal for two listings of a file exactly when it was not written in between. */
export function versionKey(file: FileVersion): string {
  return `${file.size}:${file.etag ?? file.changedNs}:${file.path}`;
}

/** Whether all that has been read of a file was of this version. Each read of an object makes sure of that itself. */
export function isUnchanged(file: FileVersion): boolean {
  if (file.etag !== undefined) return true;
  const now = versionOf(file.path);
  return now?.size === file.size && now.changedNs === file.changedNs;
}

export function totalSize(files: FileVersion[]): number {
  return files.reduce((total, { size }) => total + size, 0);
}
