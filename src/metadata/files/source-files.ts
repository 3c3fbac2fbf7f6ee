import { realpathSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { remember } from "../../core/remember.js";
import type { Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { tableFolder } from "./bare-files.js";
import { type FileVersion, statIfPresent } from "./file-version.js";
import { baseOf } from "./given-path.js";
import { isObject } from "./location.js";
import { filesMatching, findFile } from "./storage.js";
import type { DataFile } from "./table.js";
import { tableFiles } from "./table-files.js";

/** Decides which files a source lets a query name: its tables' files, and all under its roots and table folders. */
export class SourceFiles {
  private readonly tablePaths: string[];
  private readonly folders: string[];
  private readonly listings = new Map<string, Promise<Set<string>>>();
  private homes?: string[];
  private listedInTables?: Set<string>;

  constructor(private readonly source: Source) {
    this.tablePaths = Object.values(source.tables).map(({ path }) => path);
    this.folders = [...source.roots, ...this.tablePaths].map(real);
  }

  /** Nothing outside the source is listed, and a link that leads out of it is refused. */
  async list(pattern: string): Promise<FileVersion[]> {
    const absolute = isObject(pattern) ? pattern : resolve(pattern);
    const base = baseOf(absolute);
    const near = [...this.source.roots, ...this.tablePaths.map(baseOf)];
    const isNear =
      (!isObject(base) && isUnder(base, near)) || isUnder(real(base), [...this.folders, ...near.map(real)]);
    const files = isNear ? await filesMatching(absolute) : undefined;
    if (files && (await this.holdsAll(files))) return files;
    // A path is a literal, so it goes with the engine's messages and not into the detail.
    const detail = `The query reads files outside the tables and roots of source ${this.source.name}.`;
    throw new Inconclusive("refused", detail, `It names ${pattern}`);
  }

  /** The folder that a file's name in a finding, and its Hive partitions, start from. */
  rootOf({ path }: FileVersion): string {
    this.homes ??= [...this.tablePaths.map(tableFolder), ...this.source.roots].sort((a, b) => b.length - a.length);
    return this.homes.find((folder) => folder !== path && isUnder(path, [folder])) ?? dirname(path);
  }

  /** The configured table that a file belongs to, under whatever path a query named it. */
  async tableOf(file: FileVersion): Promise<string | null> {
    const path = real(file.path);
    for (const [name, table] of Object.entries(this.source.tables)) {
      const folder = tableFolder(table.path);
      if (!isUnder(file.path, [folder]) && !isUnder(path, [real(folder)])) continue;
      const list = async (): Promise<Set<string>> =>
        new Set((await tableFiles(table.path).catch(() => [])).map((each) => real(each.path)));
      if ((await remember(this.listings, name, list)).has(path)) return name;
    }
    return null;
  }

  /** The file at a path as it is now: by itself, and as each Delta or Iceberg table around it describes it. */
  async versionsOf(path: string): Promise<DataFile[]> {
    const around = this.tablePaths.filter((table) => isUnder(path, [tableFolder(table)]));
    const listed = await Promise.all(around.map((table) => tableFiles(table).catch(() => [])));
    return [(await findFile(path)) ?? [], ...listed].flat().filter((file) => file.path === path);
  }

  async holdsAll(files: FileVersion[]): Promise<boolean> {
    const elsewhere = files.map(({ path }) => real(path)).filter((path) => !isUnder(path, this.folders));
    if (elsewhere.length === 0) return true;
    this.listedInTables ??= new Set(
      (await Promise.all(this.tablePaths.map((path) => tableFiles(path).catch(() => []))))
        .flat()
        .map((file) => real(file.path)),
    );
    return elsewhere.every((path) => this.listedInTables?.has(path));
  }
}

function real(path: string): string {
  // Some servers take `..` in a key as a disk does, so such a key is under no folder.
  if (isObject(path)) return /\/\.\.(\/|$)/.test(path) ? "" : path;
  return statIfPresent(path) ? realpathSync.native(path) : path;
}

export function isUnder(path: string, folders: string[]): boolean {
  return folders.some((folder) => `${path}${sep}`.startsWith(folder.endsWith(sep) ? folder : `${folder}${sep}`));
}
