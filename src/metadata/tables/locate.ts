import { resolve } from "node:path";
import type { Unchecked, UncheckedCause } from "../../core/finding.js";
import { childOf, reportName } from "../files/location.js";

const URL_SCHEME = /^([a-z][a-z\d+.-]*):\/\//i;

export function isAbsoluteUri(uri: string): boolean {
  return /^[a-z][a-z\d+.-]*:\/|^\//i.test(uri);
}

/** The path that a log means. A URL that prunewatch cannot open stays as it is, and is never found. */
export function pathOfUri(uri: string, folder: string, isAbsolute: boolean): string {
  const path = isAbsolute
    ? uri.replace(/^file:(\/\/(localhost)?(?=\/))?/, "").replace(/^s3[an]:/, "s3:")
    : childOf(folder, uri);
  return URL_SCHEME.test(path) ? path : resolve(path);
}

/** Says that a file of the table, or the feature that `message` names, is not checked. */
export function aboutFile(root: string, path: string, cause: UncheckedCause, message: string): Unchecked {
  return { file: reportName(root, path) || ".", row_group: null, column: null, cause, message };
}

export function notFound(root: string, path: string): Unchecked {
  const scheme = URL_SCHEME.exec(path)?.[1] ?? "s3";
  return scheme === "s3"
    ? aboutFile(root, path, "missing", "the table names a file that is not there")
    : { ...aboutFile(root, root, "unsupported", `files in ${scheme}:// storage are not supported`), file: path };
}
