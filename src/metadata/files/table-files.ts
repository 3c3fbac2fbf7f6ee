import { dirname } from "node:path";
import { UsageError } from "../../core/errors.js";
import type { Unchecked } from "../../core/finding.js";
import { noNotes } from "../auditor/notebook.js";
import { Unreadable } from "../auditor/unreadable.js";
import { bareFiles, tableFolder } from "./bare-files.js";
import type { FileVersion } from "./file-version.js";
import { FORMAT_NAMES, icebergRootOf, type LoggedTable, tableAround } from "./find-log.js";
import { isObject } from "./location.js";
import { findFile, s3 } from "./storage.js";
import type { DataFile, Inspection, LayoutChange, LoggedFormat, LogReader, TableListing } from "./table.js";

// A format's code is loaded when a table first needs it.
const READERS: Record<LoggedFormat, () => Promise<LogReader>> = {
  delta: () => import("../delta/table.js"),
  iceberg: () => import("../iceberg/table.js"),
};

/** A table that cannot be read in full, so that nothing but an audit can be made of it. */
export class UnreadableTable extends UsageError {
  constructor(
    path: string,
    readonly gap: Unchecked,
  ) {
    super(`The table at ${path} cannot be read in full: ${gap.message}${gap.file === "." ? "" : ` (${gap.file})`}.`);
  }
}

/** Lists a table that is given as an absolute file, folder or glob, at its latest version or the given one. */
export async function listTable(path: string, version?: string): Promise<TableListing> {
  const { gaps, notes, deleteFiles, ...listing } = await inspectTable(path, version);
  const [gap] = gaps;
  if (gap) throw new UnreadableTable(path, gap);
  return listing;
}

export async function tableFiles(path: string): Promise<DataFile[]> {
  return (await listTable(path)).files;
}

/** Like `listTable`, but what cannot be read is listed and not thrown. */
export async function inspectTable(path: string, version?: string): Promise<Inspection> {
  const file = await fileAt(path);
  const icebergRoot = file && icebergRootOf(path);
  if (icebergRoot) return inspectLogged({ format: "iceberg", root: icebergRoot }, path, version);
  const root = file ? dirname(path) : tableFolder(path);
  const table = file ? undefined : await tableAround(root);
  if (table) return inspectLogged(table, path, version);
  if (version !== undefined) throw new UsageError(`${path} is no Delta or Iceberg table, so it has no versions.`);
  const { files, inner } = file ? { files: [file], inner: undefined } : await bareFiles(path);
  if (inner) {
    throw new UsageError(
      `${path} takes in the ${FORMAT_NAMES[inner.format]} table ${inner.root}, whose folder also holds removed files. Give that table by itself.`,
    );
  }
  return { format: "parquet", root, files, gaps: [], notes: noNotes() };
}

/** The table's recent compactions and re-clusterings, oldest first. A bare folder keeps no record of them. */
export async function layoutChanges(path: string, { format, root }: TableListing): Promise<LayoutChange[]> {
  if (format === "parquet") return [];
  const changes = await (await READERS[format]()).layoutChanges(wholeTable(path, root));
  // A commit may state a time that no store or chart can hold.
  return changes.filter(({ at }) => at.getUTCFullYear() >= 1970 && at.getUTCFullYear() <= 9999);
}

/** Credentials that reach only what lies under a prefix are refused the prefix itself. */
async function fileAt(path: string): Promise<FileVersion | undefined> {
  return isObject(path) ? findFile(path).catch((await s3()).unlessDenied(undefined)) : findFile(path);
}

function wholeTable(path: string, root: string): string {
  return icebergRootOf(path) ? path : root;
}

/** A folder or glob inside a table stands for the live files that it takes in. */
async function inspectLogged({ format, root }: LoggedTable, path: string, version?: string): Promise<Inspection> {
  try {
    const whole = wholeTable(path, root);
    const table = await (await READERS[format]()).inspect(whole, version);
    if (path === whole) return table;
    const chosen = new Set((await bareFiles(path)).files.map((file) => file.path));
    const files = table.files.filter((file) => chosen.has(file.path));
    if (files.length === 0 && chosen.size > 0 && table.gaps.length === 0) {
      throw new UsageError(
        `${path} lies in the ${FORMAT_NAMES[format]} table ${root}, and none of its files is live there.`,
      );
    }
    return { ...table, files };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const gap = { file: ".", row_group: null, column: null, cause: error.reason, message: error.message };
    return { format, root, files: [], gaps: [gap], notes: noNotes() };
  }
}
