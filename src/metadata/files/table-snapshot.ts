import type { TableListing } from "./table.js";

const PART = /^(.+)=(?:delta|iceberg):(-?\d+)$/;

/** Names the versions of Delta and Iceberg tables, as in `orders=delta:12,users=iceberg:4830`. */
export function snapshotOfTables(tables: Map<string, Pick<TableListing, "format" | "version">>): string {
  return [...tables]
    .map(([name, { format, version = "-1" }]) => `${name.toLowerCase()}=${format}:${version}`)
    .sort()
    .join(",");
}

/** The versions that a snapshot names, by lower-case table, and what it says of bare files besides. */
export function readSnapshot(snapshot = ""): { versions: Map<string, string>; ofFiles: string } {
  const versions = new Map<string, string>();
  let ofFiles = "";
  for (const part of snapshot.split(",")) {
    const [, table, version] = PART.exec(part) ?? [];
    if (table && version) versions.set(table.toLowerCase(), version);
    else ofFiles = part;
  }
  return { versions, ofFiles };
}
