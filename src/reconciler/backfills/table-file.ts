import type { Totals } from "../../core/backfill.js";
import { total } from "../../core/checksum/content.js";
import type { FileContent } from "../../engines/content-reader.js";
import type { KnownFile } from "../../store/backfills/files.js";

/** One version of one of a table's files. */
export interface TableFile {
  /** After a colon comes that of the table's own schema, if it has one: a change to that changes every file's rows. */
  version: string;
  /** Relative to the table's folder. */
  path: string;
  /** As `day=2027-01-05/region=north`, or empty. */
  partition: string;
  bytes: number;
  written_at: string;
}

/** A file that could not be read has a `problem`, and no content. */
export type MeasuredFile = TableFile & Partial<FileContent> & { problem?: string };

/** The file as it is stored, whatever the table's schema makes of it. */
export function asStored({ version, path }: TableFile): KnownFile {
  return { version: version.replace(/:.*/, ""), path };
}

export function totalsOf(files: MeasuredFile[]): Totals {
  const contents = files.flatMap(({ all }) => all ?? []);
  const digest = contents.length === files.length ? total(contents) : { rows: null, checksum: null };
  return { files: files.length, bytes: bytesOf(files), ...digest };
}

export function bytesOf(files: TableFile[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}

export function byPartition<File extends TableFile>(files: File[]): Map<string, File[]> {
  const groups = new Map<string, File[]>();
  for (const file of files) groups.get(file.partition)?.push(file) ?? groups.set(file.partition, [file]);
  return groups;
}

/** Those of `files` whose version is not among `others`. */
export function without<File extends TableFile>(files: File[], others: TableFile[]): File[] {
  const versions = new Set(others.map(({ version }) => version));
  return files.filter(({ version }) => !versions.has(version));
}
