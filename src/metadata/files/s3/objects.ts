import { HeadObjectCommand, paginateListObjectsV2 } from "@aws-sdk/client-s3";
import pMap from "p-map";
import type { FileVersion } from "../file-version.js";
import { childOf } from "../location.js";
import { partsOf, Refusal, withS3 } from "./client.js";

/** Beyond this many, one listing of their folder is cheaper than asking for each. */
const ASKED_ONE_BY_ONE = 32;

function versionOf(path: string, size = 0, modified = new Date(0), etag = ""): FileVersion {
  // A listing may give milliseconds, which a HEAD does not.
  return { path, size, changedNs: BigInt(Math.floor(modified.getTime() / 1000)) * 1_000_000_000n, etag: bare(etag) };
}

export function bare(etag: string): string {
  return etag.replaceAll('"', "");
}

export async function findObject(path: string): Promise<FileVersion | undefined> {
  const parts = partsOf(path);
  if (parts.Key === "") return undefined;
  try {
    const { ContentLength, LastModified, ETag } = await withS3((s3) => s3.send(new HeadObjectCommand(parts)));
    // Some servers answer for a folder as for an empty object, and no file that is read here is empty.
    return ContentLength ? versionOf(path, ContentLength, LastModified, ETag) : undefined;
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return undefined;
    throw error;
  }
}

export async function findObjects(paths: string[], root: string): Promise<FileVersion[]> {
  const folder = childOf(root, "");
  const isListed = (path: string): boolean => paths.length > ASKED_ONE_BY_ONE && path.startsWith(folder);
  const wanted = new Set(paths);
  const listed = paths.some(isListed) ? await listObjects(folder) : [];
  const asked = await pMap(
    [...wanted].filter((path) => !isListed(path)),
    findObject,
    { concurrency: ASKED_ONE_BY_ONE },
  );
  return [...listed.filter(({ path }) => wanted.has(path)), ...asked.filter((file) => file !== undefined)];
}

export interface ListOptions {
  /** Leave out what lies in deeper folders. */
  shallow?: boolean;
  /** Stop after the first page that has such an object. */
  until?: (file: FileVersion) => boolean;
}

/** The objects whose URLs start with `prefix`, page after page. */
export function listObjects(prefix: string, { shallow, until }: ListOptions = {}): Promise<FileVersion[]> {
  const { Bucket, Key: Prefix } = partsOf(prefix);
  return withS3(async (client) => {
    const files: FileVersion[] = [];
    for await (const page of paginateListObjectsV2(
      { client },
      { Bucket, Prefix, Delimiter: shallow ? "/" : undefined },
    )) {
      const found = (page.Contents ?? [])
        // Consoles and Hadoop mark a folder with an empty object.
        .filter(({ Key = "" }) => !Key.endsWith("/"))
        .map(({ Key, Size, LastModified, ETag }) => versionOf(`s3://${Bucket}/${Key}`, Size, LastModified, ETag));
      files.push(...found);
      if (until && found.some(until)) break;
    }
    return files;
  });
}

/** For a look beyond what was asked for, which the credentials need not allow. */
export function unlessDenied<Result>(otherwise: Result): (error: unknown) => Result {
  return (error) => {
    if (error instanceof Refusal && error.status === 403) return otherwise;
    throw error;
  };
}
