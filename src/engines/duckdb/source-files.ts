import { realpathSync } from "node:fs";
import { resolve, sep } from "node:path";
import type { Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { type FileVersion, statIfPresent } from "../../metadata/files/file-version.js";
import { glob, globBase } from "../../metadata/files/glob.js";
import { tableFiles } from "../../metadata/files/table-files.js";
import { patternOf } from "./sql/scans.js";

/** Decides which files a source lets a query name: its tables' files, and all under its roots and table folders. */
export class SourceFiles {
  private readonly tablePaths: string[];
  private readonly folders: string[];
  private listedInTables?: Set<string>;

  constructor(private readonly source: Source) {
    this.tablePaths = Object.values(source.tables).map(({ path }) => path);
    this.folders = [...source.roots, ...this.tablePaths].map(real);
  }

  /** Nothing outside the source is listed, and a link that leads out of it is refused. */
  list(path: string, folder: string): FileVersion[] {
    const absolute = resolve(folder, path);
    const base = statIfPresent(absolute) ? absolute : globBase(absolute);
    const near = [...this.source.roots, ...this.tablePaths.map(globBase)];
    const isNear = isUnder(base, near) || isUnder(real(base), [...this.folders, ...near.map(real)]);
    const files = isNear ? glob(patternOf(path, folder)) : undefined;
    if (files?.every((file) => this.holds(file))) return files;
    // Partition values and file names come from literals, so only the folder above them is named.
    const shown = base.replace(/[\\/]([^\\/]*=.*|[^\\/]*\.[^\\/]*)$/, "");
    throw new Inconclusive(
      "refused",
      `The query reads files at ${shown || sep} that are outside the tables and roots of source ${this.source.name}.`,
    );
  }

  private holds({ path }: FileVersion): boolean {
    if (isUnder(real(path), this.folders)) return true;
    this.listedInTables ??= new Set(this.tablePaths.flatMap(tableFiles).map((file) => real(file.path)));
    return this.listedInTables.has(real(path));
  }
}

function real(path: string): string {
  return statIfPresent(path) ? realpathSync.native(path) : path;
}

function isUnder(path: string, folders: string[]): boolean {
  return folders.some((folder) => `${path}${sep}`.startsWith(folder.endsWith(sep) ? folder : `${folder}${sep}`));
}
