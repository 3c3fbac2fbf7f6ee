import type { FlawedFile } from "../../core/finding.js";

/** What a flawed file's incident is about: its table, or else its folder above any Hive partitions, whose names hold values. */
export function subjectOf({ table, path }: Pick<FlawedFile, "table" | "path">): string {
  if (table !== null) return table;
  const folders = path.split("/").slice(0, -1);
  const partition = folders.findIndex((folder) => folder.includes("="));
  return (partition < 0 ? folders : folders.slice(0, partition)).join("/") || "/";
}

/** In the order of their subjects, so that two transactions lock incidents in one order. */
export function bySubject<File extends Pick<FlawedFile, "table" | "path">>(files: File[]): [string, File[]][] {
  const subjects = [...new Set(files.map(subjectOf))].sort();
  return subjects.map((subject) => [subject, files.filter((file) => subjectOf(file) === subject)]);
}
