import { basename } from "node:path";
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import { UsageError } from "../../core/errors.js";
import { corrupt, Unreadable } from "../auditor/unreadable.js";
import type { FileVersion } from "../files/file-version.js";
import { ICEBERG_METADATA, icebergRootOf } from "../files/find-log.js";
import { childOf } from "../files/location.js";
import { filesIn, findFile } from "../files/storage.js";
import { parseExactJson } from "../tables/exact-json.js";
import { LogCache } from "../tables/log-cache.js";

const NEWEST_FORMAT = 3;
/** As in `v12.metadata.json` and `00012-UUID.metadata.json`. */
const NUMBER_IN_NAME = /^v?(\d+)[.-]/;
/** Java's way to say that a table has no snapshot yet. */
export const NO_SNAPSHOT = "-1";

/** Every number comes as text. */
export const integer = z.string().transform(Number).pipe(z.number());

const specField = z.object({ name: z.string(), transform: z.string(), "source-id": integer.optional() });
const schema = z.object({ "schema-id": integer.optional(), fields: z.array(z.unknown()) });

const snapshot = z.object({
  "snapshot-id": z.string(),
  "parent-snapshot-id": z.string().nullish(),
  "timestamp-ms": integer,
  "schema-id": integer.nullish(),
  "manifest-list": z.string().nullish(),
  manifests: z.array(z.string()).nullish(),
  summary: z.record(z.string(), z.unknown()).nullish(),
  "key-id": z.string().nullish(),
});

const metadata = z.object({
  location: z.string(),
  schema: schema.nullish(),
  schemas: z.array(schema).default([]),
  "current-schema-id": integer.nullish(),
  "partition-spec": z.array(specField).nullish(),
  "partition-specs": z.array(z.object({ "spec-id": integer, fields: z.array(specField) })).default([]),
  properties: z.record(z.string(), z.unknown()).nullish(),
  "current-snapshot-id": z.string().nullish(),
  snapshots: z.array(snapshot).nullish(),
});

export type Metadata = z.infer<typeof metadata>;
export type Snapshot = z.infer<typeof snapshot>;
export type SpecField = z.infer<typeof specField>;

const cache = new LogCache((bytes) => {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const json = parseExactJson((isGzip ? gunzipSync(bytes, { maxOutputLength: 2 ** 29 }) : bytes).toString());
  const version = z.object({ "format-version": integer }).parse(json)["format-version"];
  if (version > NEWEST_FORMAT)
    throw new Unreadable("unsupported", `Iceberg's format version ${version} is not supported`);
  return metadata.parse(json);
});

/** `path` is a table's folder, or one of its metadata files. */
export async function readMetadata(path: string): Promise<{ root: string; metadata: Metadata }> {
  const root = icebergRootOf(path);
  const file = root ? await findFile(path) : await newestMetadata(path);
  const [metadata] = await cache.read(path, file ? [file] : []);
  if (!metadata) throw corrupt("the table's metadata file is gone");
  return { root: root ?? path, metadata };
}

/** Only the catalog knows for certain which is current. Where the names leave a doubt, the user has to say. */
async function newestMetadata(root: string): Promise<FileVersion | undefined> {
  const numbered = (await filesIn(childOf(root, "metadata")))
    .filter(({ path }) => ICEBERG_METADATA.test(basename(path)))
    .map((file) => ({ file, number: Number(NUMBER_IN_NAME.exec(basename(file.path))?.[1] ?? -1) }))
    .sort((a, b) => b.number - a.number);
  const [newest, second] = numbered;
  // A table that was made anew in the same folder counts from the start again.
  const hasRestarted =
    new Set(numbered.map(({ number }) => number)).size < numbered.length &&
    numbered.some(({ file }) => newest && file.changedNs > newest.file.changedNs);
  if (second && (newest?.number === second.number || hasRestarted || numbered.at(-1)?.number === -1)) {
    throw new Unreadable(
      "unsupported",
      "only the catalog can tell which metadata file is current, so give that file as the path",
    );
  }
  return newest?.file;
}

/** Undefined for a table that has none yet. */
export function findSnapshot(table: Metadata, wanted: string | undefined): Snapshot | undefined {
  const current = table["current-snapshot-id"] ?? NO_SNAPSHOT;
  const found = table.snapshots?.find((one) => one["snapshot-id"] === (wanted ?? current));
  if (found || (current === NO_SNAPSHOT && (wanted ?? current) === current)) return found;
  throw wanted === undefined
    ? corrupt("the current snapshot is not in the metadata")
    : new UsageError(`The table has no snapshot ${wanted}. It may have expired.`);
}

export function specOf(table: Metadata, id: number): SpecField[] {
  const spec = table["partition-specs"].find((one) => one["spec-id"] === id)?.fields ?? table["partition-spec"];
  if (!spec) throw corrupt(`partition spec ${id} is not in the metadata`);
  return spec;
}
