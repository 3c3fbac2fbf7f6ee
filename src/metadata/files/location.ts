import { relative, sep } from "node:path";

/** A name from a listing needs none of the normalising that makes `path.join` slow. */
export function childOf(folder: string, name: string): string {
  return folder.endsWith(sep) ? folder + name : folder + sep + name;
}

export function reportName(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : 1;
}
