import { z } from "zod";
import type { FileVersion } from "../files/file-version.js";

// A checkpoint gives its longs as bigints, and either form may give null for what is absent.
const long = z.union([z.number(), z.bigint().transform(Number)]);
const textMap = z.record(z.string(), z.string().nullish()).nullish();
const struct = z.record(z.string(), z.unknown()).nullish();

const deletionVector = z.object({
  storageType: z.string(),
  pathOrInlineDv: z.string(),
  offset: long.nullish(),
  sizeInBytes: long,
  cardinality: long,
});

const logicalFile = z.object({ path: z.string(), deletionVector: deletionVector.nullish() });

const add = logicalFile.extend({
  partitionValues: textMap,
  partitionValues_parsed: struct,
  stats: z.string().nullish(),
  stats_parsed: struct,
});

const metaData = z.object({
  format: z.object({ provider: z.string() }).nullish(),
  // Spark has left it out of the first commit of a table that had no columns yet.
  schemaString: z.string().nullish(),
  partitionColumns: z.array(z.string()).nullish(),
  configuration: textMap,
});

const protocol = z.object({
  minReaderVersion: long,
  readerFeatures: z.array(z.string()).nullish(),
  writerFeatures: z.array(z.string()).nullish(),
});

const action = z.object({
  add: add.nullish(),
  remove: logicalFile.nullish(),
  metaData: metaData.nullish(),
  protocol: protocol.nullish(),
  sidecar: z.object({ path: z.string() }).nullish(),
  // Writers may put anything here.
  commitInfo: struct.catch(undefined),
});

export type Action = z.infer<typeof action>;
export type Add = z.infer<typeof add>;
export type LogicalFile = z.infer<typeof logicalFile>;
export type VectorDescriptor = z.infer<typeof deletionVector>;
export type MetaData = z.infer<typeof metaData>;
export type Protocol = z.infer<typeof protocol>;

/** The actions of a commit, checkpoint or sidecar. A checkpoint's removals are only for VACUUM, and are not read. */
export async function parseActions(bytes: Buffer, { path }: FileVersion): Promise<Action[]> {
  const rows = path.endsWith(".json")
    ? bytes
        .toString()
        .split("\n")
        .filter((line) => line.trim())
        .map((line) => JSON.parse(line))
    : await (await import("../tables/parquet-rows.js")).parquetRows(bytes, ["add", "metaData", "protocol", "sidecar"]);
  return rows.map((row) => action.parse(row));
}
