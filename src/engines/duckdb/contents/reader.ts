import type { DuckDBConnection } from "@duckdb/node-api";
import { LOSSY } from "../../../core/backfill.js";
import { firstLineOf, UsageError } from "../../../core/errors.js";
import type { Source } from "../../../core/source.js";
import { bringToDisk } from "../../../metadata/files/local-copies.js";
import { isObject } from "../../../metadata/files/location.js";
import { type DataFile, filesOpened } from "../../../metadata/files/table.js";
import { footerFacts } from "../../../metadata/parquet/footer-facts.js";
import type { ContentReader, FileContent, ReaderRequest } from "../../content-reader.js";
import { findCauseInFiles } from "../../file-cause.js";
import { lossyColumns } from "../lossy-columns.js";
import { deskFor, sandboxFor } from "../workbench.js";
import { type Predicate, parseConditions } from "./conditions.js";
import { placePartitions } from "./place.js";
import { readFile, rowsOf } from "./read-file.js";

export { typesOf } from "./partition-values.js";

/** A predicate must mean the same at both ends, on whichever machine it is asked. */
const SETTINGS = { TimeZone: "UTC" };

async function parse(text: string): Promise<Predicate> {
  return parseConditions(text, (await deskFor({})).parser);
}

async function connect(request: ReaderRequest, files: DataFile[]): Promise<DuckDBConnection> {
  const sandbox = await sandboxFor(request, SETTINGS, filesOpened(files));
  await sandbox.switchTo("reference");
  return sandbox.connection;
}

export const candidateFiles: ContentReader["candidateFiles"] = async (...input) =>
  (await import("../candidate-files.js")).candidateFiles(...input);

export const vet: ContentReader["vet"] = async (request, text, files) => {
  const predicate = await parse(text);
  const stored = predicate.columns.filter((name) => !Object.hasOwn(request.types, name));
  if (stored.length === 0 || files.length === 0) return;
  let missing = stored;
  for (const each of files) {
    // One at a time, since the first will nearly always do.
    const file = (await bringToDisk([each.file], request.scratch))(each.file);
    const connection = await connect(request, isObject(each.file.path) ? [file] : files.map((one) => one.file));
    const rows = await rowsOf(connection, { ...each, file }, request.types, predicate.columns).catch(() => undefined);
    if (!rows) continue;
    missing = missing.filter((name) => rows.lacks.includes(name));
    if (missing.length === 0)
      return (await connection.prepare(`FROM (${rows.sql}) WHERE ${predicate.sql}`)).destroySync();
  }
  throw new UsageError(`The table has no column named ${missing[0]}.`);
};

export const place: ContentReader["place"] = async (request, text, partitions) =>
  placePartitions(await connect(request, []), await parse(text), partitions, request.types);

export const read: ContentReader["read"] = async (request, text, files) => {
  const predicate = text === null ? undefined : await parse(text);
  const originals = files.map(({ file }) => file);
  const onDisk = await bringToDisk(originals, request.scratch);
  const connection = await connect(request, originals.map(onDisk));
  const contents: (FileContent | { problem: string })[] = [];
  for (const file of files) {
    try {
      if ((await lossyColumns(onDisk(file.file))).length > 0) throw new Error(LOSSY);
      await requireTrueNullCounts(file.file, onDisk(file.file), request.source);
      contents.push(await readFile(connection, { ...file, file: onDisk(file.file) }, request.types, predicate));
    } catch (error) {
      contents.push({ problem: firstLineOf(error) });
    }
  }
  return contents;
};

/** DuckDB does not read a chunk whose null count says that it is all NULL, whichever optimisers are off. */
async function requireTrueNullCounts(file: DataFile, copy: DataFile, source: Source): Promise<void> {
  const columns = footerFacts(copy)?.allNullColumns ?? [];
  if (columns.length === 0) return;
  const { cause } = await findCauseInFiles(
    { files: [file], columns: file.entry ? [] : columns, claims: ["null_count"], ignoresLog: true },
    source,
  );
  if (cause !== "reader")
    throw new Error("A null count that the reader has to believe is false, or cannot be checked.");
}
