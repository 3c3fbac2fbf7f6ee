import { resolve } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { Recent } from "../../core/recent.js";
import { findTable, type Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { type FileVersion, totalSize } from "../../metadata/files/file-version.js";
import { escapeGlob } from "../../metadata/files/glob.js";
import { bringToDisk } from "../../metadata/files/local-copies.js";
import { isObject } from "../../metadata/files/location.js";
import { findSnapshot, snapshotOf } from "../../metadata/files/snapshot.js";
import { SourceFiles } from "../../metadata/files/source-files.js";
import { type DataFile, filesOpened, type TableListing } from "../../metadata/files/table.js";
import { readSnapshot, snapshotOfTables } from "../../metadata/files/table-snapshot.js";
import type { TableSchema } from "../../metadata/tables/schema.js";
import { requireAffordable } from "../affordable.js";
import type { RerunRequest } from "../engine.js";
import { caveatOf, listForRerun } from "./logged-tables.js";
import { become, type Node } from "./sql/ast.js";
import { call, parquetScan, string } from "./sql/build.js";
import type { Expansion } from "./sql/expand.js";
import { pathsOf, patternOf, scansOf } from "./sql/scans.js";
import type { Desk } from "./workbench.js";

const DEFAULT_QUALIFIERS = new Set(["memory", "main"]);
/** For each glob, the place of each path in DuckDB's listing. It holds for as long as the glob has the same paths. */
const engineOrders = new Recent<Map<string, number>>(16);

export interface Pinned {
  /** The files of each scan in the query. */
  scans: Map<Node, DataFile[]>;
  /** Each file once, where the engine opens it. For an object, that is a copy. */
  files: DataFile[];
  /** The same files, where they are stored. */
  originals: DataFile[];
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
  desk: Desk,
): Promise<Pinned> {
  const { source, replay, scratch } = request;
  const sourceFiles = new SourceFiles(source);
  const { versions, ofFiles } = readSnapshot(request.snapshot);
  const named = scansOf(query).map((scan) => ({ scan, paths: pathsOf(scan, replay.parameters ?? []) }));
  const bare: { scan: Node; files: FileVersion[] }[] = [];
  const logged: (TableListing & { scan: Node; name: string; path: string; schema: TableSchema })[] = [];
  for (const scan of tables.filter((table) => !stored.has(table))) {
    const { name, path } = scanTable(scan, source);
    const table = logged.find((known) => known.name === name) ?? (await listForRerun(path, versions.get(name)));
    if (table.schema) logged.push({ ...table, scan, name, path, schema: table.schema });
    else bare.push({ scan, files: table.files });
  }
  for (const { scan, paths } of named) {
    const lists: FileVersion[][] = [];
    for (const pattern of paths.map((path) => patternOf(path, folder))) {
      lists.push(await inEngineOrder(await sourceFiles.list(pattern), pattern, desk.connection));
    }
    bare.push({ scan, files: lists.flat() });
  }
  const wasThere =
    findSnapshot(
      ofFiles,
      bare.flatMap(({ files }) => files),
    ) ?? (() => true);
  for (const listed of bare) listed.files = listed.files.filter(wasThere);
  const scans = [...bare, ...logged];
  const originals = filesOpened(scans.flatMap(({ files }) => files));
  requireAffordable(totalSize(originals), source.budget);

  const onDisk = await bringToDisk(originals, scratch);
  for (const { scan, files } of bare) nameFiles(scan, files.map(onDisk));
  const selects = new Map<string, Node>();
  for (const { path, schema, files } of logged) {
    const { tableSql } = await import("./table-sql.js");
    if (!selects.has(path)) selects.set(path, await desk.parser.parse(await tableSql(schema, files.map(onDisk))));
  }

  const wasRespelt =
    originals.some(({ path }) => isObject(path)) ||
    named.some(({ paths }) => paths.some((path) => resolve(folder, path) !== path));
  const showsPaths = folder.includes("=") || /"filename"/i.test(JSON.stringify(query));
  const ofBare = logged.length === 0 || bare.length > 0 ? snapshotOf(bare.flatMap(({ files }) => files)) : "";
  return {
    scans: new Map(scans.map(({ scan, files }) => [scan, files.map(onDisk)])),
    files: originals.map(onDisk),
    originals,
    selects,
    snapshot: [snapshotOfTables(new Map(logged.map((table) => [table.name, table]))), ofBare].filter(Boolean).join(","),
    caveat: caveatOf(logged),
    showsOtherPaths: wasRespelt && showsPaths,
  };
}

/** The first file gives a scan its schema, and DuckDB's order is not a plain sort. */
async function inEngineOrder(
  files: FileVersion[],
  pattern: string,
  connection: DuckDBConnection,
): Promise<FileVersion[]> {
  if (files.length < 2 || isObject(pattern)) return files;
  let places = engineOrders.get(pattern);
  if (places?.size !== files.length || !files.every(({ path }) => places?.has(path))) {
    const rows = (await connection.runAndReadAll("FROM glob($1)", [pattern])).getRows();
    places = new Map(rows.map(([path], place) => [String(path), place]));
    engineOrders.set(pattern, places);
  }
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

function nameFiles(scan: Node, files: FileVersion[]): void {
  if (files.length === 0) throw new Inconclusive("data_changed", "A table or path in the query now has no files.");
  const list = {
    ...call("list_value"),
    arguments: files.map(({ path }) => ({ expression: string(escapeGlob(path)) })),
  };
  scan.function?.arguments?.splice(0, 1, { expression: list });
}
