import { corrupt, Unreadable } from "../auditor/unreadable.js";
import type { FileVersion } from "../files/file-version.js";
import { childOf, reportName } from "../files/location.js";
import { findFile, findFiles } from "../files/storage.js";
import { isAbsoluteUri, notFound, pathOfUri } from "../tables/locate.js";
import { type ListedManifest, type ManifestEntry, manifestLists, manifests } from "./manifests.js";
import type { Metadata, Snapshot } from "./metadata.js";

export interface Manifest {
  file: FileVersion;
  specId: number;
  entries: ManifestEntry[];
  /** Early tables of version 1 have no manifest list. */
  listed?: ListedManifest & { list: FileVersion };
}

/**
 * Paths start with the table's `location`, so in a table that was copied or moved they are taken from where it is now.
 * A Hadoop catalog with a relative warehouse makes both relative to the folder that the writer ran in.
 */
export function pathIn(root: string, { location }: Metadata, uri: string): string {
  const pathOf = (text: string): string => pathOfUri(text, root, isAbsoluteUri(text));
  const [path, home] = [pathOf(uri), childOf(pathOf(location), "")];
  return path.startsWith(home) ? childOf(root, path.slice(home.length)) : path;
}

export async function readManifests(root: string, table: Metadata, snapshot: Snapshot): Promise<Manifest[]> {
  const required = (path: string, file: FileVersion | undefined): FileVersion => {
    if (file) return file;
    const { cause, message } = notFound(root, path);
    throw new Unreadable(cause, `${message}: ${reportName(root, path)}`);
  };
  const encrypted = new Unreadable("encrypted", "Iceberg's table encryption is not supported");
  if (snapshot["key-id"]) throw encrypted;
  const listPath = snapshot["manifest-list"] && pathIn(root, table, snapshot["manifest-list"]);
  const list = listPath ? required(listPath, await findFile(listPath)) : undefined;
  const [rows] = list ? await manifestLists.read(root, [list]) : [];
  if (rows?.some(({ isEncrypted }) => isEncrypted)) throw encrypted;
  const uris = rows?.map(({ uri }) => uri) ?? snapshot.manifests;
  if (!uris) throw corrupt("the snapshot has no manifest list");

  const paths = uris.map((uri) => pathIn(root, table, uri));
  const found = await findFiles(paths, childOf(root, "metadata"));
  const files = paths.map((path) => required(path, found.get(path)));
  return (await manifests.read(root, files)).map(({ entries, specId }, index) => {
    const row = rows?.[index];
    return {
      file: files[index] as FileVersion,
      specId: row?.specId ?? specId,
      entries,
      listed: row && list && { ...row, list },
    };
  });
}
