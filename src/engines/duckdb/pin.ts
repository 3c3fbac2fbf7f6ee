import { resolve } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { findTable, type Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { type FileVersion, totalSize } from "../../metadata/files/file-version.js";
import { escapeGlob } from "../../metadata/files/glob.js";
import { findSnapshot, snapshotOf } from "../../metadata/files/snapshot.js";
import { SourceFiles } from "../../metadata/files/source-files.js";
import { type DataFile, filesOpened, type TableListing } from "../../metadata/files/table.js";
import { readSnapshot, snapshotOfTables } from "../../metadata/files/table-snapshot.js";
import { requireAffordable } from "../affordable.js";
import type { RerunRequest } from "../engine.js";
import { caveatOf, listForRerun } from "./logged-tables.js";
import { become, type Node } from "./sql/ast.js";
import { call, parquetScan, string } from "./sql/build.js";
import type { Expansion } from "./sql/expand.js";
import { pathsOf, patternOf, scansOf } from "./sql/scans.js";
import type { Desk } from "./workbench.js";

const DEFAULT_QUALIFIERS = new Set(["memory", "main"]);

export interface Pinned {
  /** The files of each scan in the query. */
  scans: FileVersion[][];
  /** Each file once. */
  files: DataFile[];
  /** The SELECT of each Delta or Iceberg table, by its path. */
  selects: Map<string, Node>;
  snapshot: string;
  caveat?: string;
  /** The result can show its files' paths, which are now spelt otherwise than in the query. */
  showsOtherPaths: boolean;
}

/** Rewrites every scan to name its files one by one, so that all runs read the same data whatever is appended. */
export async function pin(
  { query, tables, stored }: Expansion,
  request: RerunRequest,
  folder: string,
  { connection, parser }: Desk,
): Promise<Pinned> {
  const { source, replay } = request;
  const sourceFiles = new SourceFiles(source);
  const named = scansOf(query).map((scan) => ({ scan, paths: pathsOf(scan, replay.parameters ?? []) }));
  const listed: { scan: Node; files: FileVersion[] }[] = [];
  const { versions, ofFiles } = readSnapshot(request.snapshot);
  const logged = new Map<string, TableListing>();
  const loggedScans: DataFile[][] = [];
  const selects = new Map<string, Node>();
  for (const scan of tables.filter((table) => !stored.has(table))) {
    const { name, path } = scanTable(scan, source);
    const table = logged.get(name) ?? (await listForRerun(path, versions.get(name)));
    if (!table.schema) {
      listed.push({ scan, files: table.files });
      continue;
    }
    logged.set(name, table);
    loggedScans.push(table.files);
    const { tableSql } = await import("./table-sql.js");
    if (!selects.has(path)) selects.set(path, await parser.parse(await tableSql(table.schema, table.files)));
  }
  for (const { scan, paths } of named) {
    const lists: FileVersion[][] = [];
    for (const pattern of paths.map((path) => patternOf(path, folder))) {
      lists.push(await inEngineOrder(await sourceFiles.list(pattern), pattern, connection));
    }
    listed.push({ scan, files: lists.flat() });
  }
  const all = listed.flatMap(({ files }) => files);
  const wasThere = findSnapshot(ofFiles, all) ?? (() => true);
  const bareScans = listed.map(({ scan, files }) => nameFiles(scan, files.filter(wasThere)));
  const scans = [...bareScans, ...loggedScans];
  const files = filesOpened(scans.flat());
  requireAffordable(totalSize(files), source.budget);

  const wasRespelt = named.some(({ paths }) => paths.some((path) => resolve(folder, path) !== path));
  const showsPaths = folder.includes("=") || /"filename"/i.test(JSON.stringify(query));
  const parts = [snapshotOfTables(logged), logged.size === 0 || listed.length > 0 ? snapshotOf(bareScans.flat()) : ""];
  const snapshot = parts.filter(Boolean).join(",");
  return {
    scans,
    files,
    selects,
    snapshot,
    caveat: caveatOf([...logged.values()]),
    showsOtherPaths: wasRespelt && showsPaths,
  };
}

/** The first file gives a scan its schema, and DuckDB's order is not a plain sort. */
async function inEngineOrder(
  files: FileVersion[],
  pattern: string,
  connection: DuckDBConnection,
): Promise<FileVersion[]> {
  if (files.length < 2) return files;
  const rows = (await connection.runAndReadAll("FROM glob($1)", [pattern])).getRows();
  const places = new Map(rows.map(([path], place) => [path, place]));
  return files
    .filter(({ path }) => places.has(path))
    .sort((a, b) => (places.get(a.path) ?? 0) - (places.get(b.path) ?? 0));
}

function scanTable(reference: Node, source: Source): { name: string; path: string } {
  const path = reference.qualified_name?.path ?? [];
  const name = path.at(-1) ?? "";
  const isLocal = path.slice(0, -1).every((part) => DEFAULT_QUALIFIERS.has(part.toLowerCase()));
  const table = isLocal ? findTable(source, name) : undefined;
  if (!table) {
    const known = Object.keys(source.tables).join(", ") || "none";
    const what = /^\w+$/.test(name) ? path.join(".") : "a file";
    throw new Inconclusive(
      "refused",
      `The query reads ${what}, which is not a table of the source (it has: ${known}).`,
    );
  }
  become(reference, parquetScan(table.path, reference, name));
  return { name: name.toLowerCase(), path: table.path };
}

function nameFiles(scan: Node, files: FileVersion[]): FileVersion[] {
  if (files.length === 0) throw new Inconclusive("data_changed", "A table or path in the query now has no files.");
  const list = {
    ...call("list_value"),
    arguments: files.map(({ path }) => ({ expression: string(escapeGlob(path)) })),
  };
  scan.function?.arguments?.splice(0, 1, { expression: list });
  return files;
}
