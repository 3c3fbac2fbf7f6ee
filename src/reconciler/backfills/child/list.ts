import { hash } from "node:crypto";
import type { PartitionedFile, PartitionValues } from "../../../engines/content-reader.js";
import { versionKey } from "../../../metadata/files/file-version.js";
import { hivePartitions } from "../../../metadata/files/hive-partitions.js";
import { reportName } from "../../../metadata/files/location.js";
import { changedWithin } from "../../../metadata/files/snapshot.js";
import { isAbsent } from "../../../metadata/files/storage.js";
import type { DataFile, TableListing } from "../../../metadata/files/table.js";
import { inspectTable, UnreadableTable } from "../../../metadata/files/table-files.js";
import { footerFacts } from "../../../metadata/parquet/footer-facts.js";
import { unitsOfTable } from "../../audit/table-units.js";
import { type AuditUnit, SETTLE_MS, WRITER_PATIENCE_MS } from "../../audit/unit.js";
import type { TableFile } from "../table-file.js";

export interface ListRequest {
  table: string;
  path: string;
  /** With this snapshot the files are not wanted. */
  unless?: string | null;
}

export interface ListedFile extends TableFile, PartitionedFile {
  /** `fresh`: it could be written again without becoming another version. `unfinished`: it has no footer yet. */
  state: "settled" | "fresh" | "unfinished";
}

export interface Listing {
  /** Names the versions of the data files, and of all metadata about them. */
  snapshot: string;
  table_version: string | null;
  files: ListedFile[];
  units: AuditUnit[];
}

const digest = (text: string): string => hash("sha256", text, "base64url").slice(0, 24);

export async function list({ table, path, unless }: ListRequest): Promise<Listing | "unchanged"> {
  const listing = await inspectTable(path);
  if (listing.gaps[0]) throw new UnreadableTable(path, listing.gaps[0]);
  // It may be a disk that is not mounted.
  if (listing.files.length === 0 && isAbsent(listing.root)) throw new Error(`${path} does not exist.`);
  // A backfill that has ended has had its time to write the summary.
  const units = await unitsOfTable(table, path, listing, 0);
  const versions = listing.files.map((file) =>
    digest(JSON.stringify([versionKey(file), file.deletes?.key, file.partition])),
  );
  const schema = listing.schema ? `:${digest(JSON.stringify(listing.schema))}` : "";
  const snapshot = digest([schema, ...versions, ...units.map(({ key }) => key)].join());
  if (snapshot === unless) return "unchanged";
  const files = listing.files.map((file, index): ListedFile => {
    const values = valuesOf(file, listing);
    return {
      version: `${versions[index]}${schema}`,
      path: reportName(listing.root, file.path),
      partition: Object.entries(values)
        .map(([column, text]) => `${column}=${text ?? "NULL"}`)
        .join("/"),
      bytes: file.size,
      written_at: new Date(Number(file.changedNs / 1_000_000n)).toISOString(),
      state: stateOf(file, listing),
      file,
      values,
    };
  });
  return { snapshot, table_version: listing.version ?? null, files, units };
}

function valuesOf(file: DataFile, { format, root }: TableListing): PartitionValues {
  const entries: [string, string | null][] =
    format === "parquet"
      ? hivePartitions(root, file.path).map(({ column, text, readings: [first = null] }) => [
          column,
          text === "NULL" ? null : first,
        ])
      : Object.entries(file.partition ?? {});
  return Object.fromEntries(entries.map(([column, text]) => [column.toLowerCase(), text]));
}

/** An object, or a file that a log names, is whole once it can be seen. */
function stateOf(file: DataFile, { format }: TableListing): ListedFile["state"] {
  if (file.etag !== undefined || format !== "parquet") return "settled";
  if (changedWithin([file], WRITER_PATIENCE_MS) && !footerFacts(file)) return "unfinished";
  return changedWithin([file], SETTLE_MS) ? "fresh" : "settled";
}
