import { dirname, relative, resolve, sep } from "node:path";
import { UsageError } from "../../core/errors.js";

// A path is absolute and local, or `s3://bucket/key` with the key as it is, unescaped.

const S3 = "s3://";
const BUCKET = /^s3:\/\/[\w.-]+(\/|$)/;
/** As some tools take credentials: before the bucket, or as DuckDB's parameters. */
const CREDENTIALS = /^s3:\/\/[^/]*[:@]|[?&]s3_\w+=/;

export function isObject(path: string): boolean {
  return path.startsWith(S3);
}

/** Whether an `s3://` URL is one that may be used, and so be shown and stored. */
export function isPlainObjectUrl(path: string): boolean {
  return BUCKET.test(path) && !CREDENTIALS.test(path);
}

/** No message here repeats the path, which may hold a password. */
export function absolutePath(folder: string, path: string): string {
  const scheme = /^(\w{2,}):\/\//.exec(path)?.[1];
  if (scheme === undefined) return resolve(folder, path);
  const url = path.replace(/^s3[an]:/, "s3:");
  if (!isObject(url))
    throw new UsageError(`The path is a URL of ${scheme}://, which is not supported. Give a local path, or s3://.`);
  if (isPlainObjectUrl(url)) return url.replace(/\/+$/, "");
  throw new UsageError(
    "An S3 path is s3://BUCKET/KEY, with no wildcard in the bucket. Credentials go where the AWS SDK looks for them.",
  );
}

/** A name from a listing needs none of the normalising that makes `path.join` slow, and that would spoil a URL. */
export function childOf(folder: string, name: string): string {
  return folder.endsWith(sep) ? folder + name : folder + sep + name;
}

/** Undefined for the top of a disk or a bucket. */
export function parentOf(path: string): string | undefined {
  const parent = dirname(path);
  return parent === path || (isObject(path) && !BUCKET.test(parent)) ? undefined : parent;
}

export function reportName(root: string, path: string): string {
  if (isObject(root) !== isObject(path)) return path;
  const folder = childOf(root, "");
  return (path.startsWith(folder) ? path.slice(folder.length) : relative(root, path)).replaceAll(sep, "/");
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : 1;
}
