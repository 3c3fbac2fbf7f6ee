import type { FlawedFile } from "../../core/finding.js";

/** What a flawed file's incident is about: its table, or else its folder above any Hive partitions. */
export function subjectOf({ table, path }: Pick<FlawedFile, "table" | "path">): string {
  if (table !== null) return table;
  const folders = path.split("/").slice(0, -1);
  return folders.slice(0, folders.findLastIndex((folder) => !folder.includes("=")) + 1).join("/") || "/";
}

/** In the order of their subjects, so that two transactions lock incidents in one order. */
export function bySubject<File extends Pick<FlawedFile, "table" | "path">>(files: File[]): [string, File[]][] {
  const subjects = [...new Set(files.map(subjectOf))].sort();
  return subjects.map((subject) => [subject, files.filter((file) => subjectOf(file) === subject)]);
}
