import { hash } from "node:crypto";
import { z } from "zod";
import { LogCache } from "../tables/log-cache.js";
import { readAvro } from "./avro.js";

// Fields go by their ids in the specification.

const count = z.union([z.number(), z.bigint().transform(Number)]);
const bytes = z.instanceof(Uint8Array);

/** Avro has no map with integer keys, so it is a list of pairs. */
function byColumn<Value>(keyId: number, value: z.ZodType<Value>): z.ZodType<Map<number, Value>> {
  const pair = z.preprocess(
    (item) => [Object(item)[`f${keyId}`], Object(item)[`f${keyId + 1}`]],
    z.tuple([count, value]),
  );
  return z
    .array(pair)
    .nullish()
    .transform((pairs) => new Map(pairs));
}

const summary = z
  .object({ f509: z.boolean(), f518: z.boolean().nullish(), f510: bytes.nullish(), f511: bytes.nullish() })
  .transform((row) => ({ hasNull: row.f509, hasNan: row.f518, lower: row.f510, upper: row.f511 }));

const listed = z
  .object({
    f500: z.string(),
    f502: count,
    f503: z.bigint().nullish(),
    f504: count.nullish(),
    f505: count.nullish(),
    f512: count.nullish(),
    f513: count.nullish(),
    f515: count.nullish(),
    f507: z.array(summary).nullish(),
    f519: bytes.nullish(),
  })
  .transform((row) => ({
    uri: row.f500,
    specId: row.f502,
    snapshotId: row.f503,
    counts: {
      added_files_count: row.f504,
      existing_files_count: row.f505,
      added_rows_count: row.f512,
      existing_rows_count: row.f513,
    },
    sequence: row.f515,
    summaries: row.f507,
    isEncrypted: !!row.f519,
  }));

const contentFile = z
  .object({
    f134: count.nullish(),
    f100: z.string(),
    f101: z.string(),
    f102: z.preprocess((tuple) => Object.entries(tuple ?? {}), z.array(z.tuple([z.string(), z.unknown()]))),
    f103: count,
    f109: byColumn(119, count),
    f110: byColumn(121, count),
    f137: byColumn(138, count),
    f125: byColumn(126, bytes),
    f128: byColumn(129, bytes),
    f131: bytes.nullish(),
    f135: z.array(count).nullish(),
    f143: z.string().nullish(),
    f144: count.nullish(),
    f145: count.nullish(),
  })
  .transform((row) => ({
    content: (["data", "positions", "equalities"] as const)[row.f134 ?? 0],
    uri: row.f100,
    format: row.f101.toUpperCase(),
    /** In the order of the partition spec. */
    tuple: row.f102.map(([, value]) => value),
    metrics: { rows: row.f103, values: row.f109, nulls: row.f110, nans: row.f137, lower: row.f125, upper: row.f128 },
    isEncrypted: !!row.f131,
    equalityIds: row.f135 ?? [],
    target: row.f143,
    blob: { offset: row.f144 ?? 0, length: row.f145 ?? 0 },
  }));

const entry = z
  .object({ f0: count, f1: z.bigint().nullish(), f3: count.nullish(), f2: contentFile })
  .transform(({ f0, f1, f3, f2 }) => ({
    status: (["existing", "added", "deleted"] as const)[f0],
    snapshotId: f1,
    sequence: f3,
    ...f2,
    key: hash("sha256", textOf([f2.tuple, f2.metrics]), "base64url"),
  }));

export type ListedManifest = z.infer<typeof listed>;
export type FieldSummary = z.infer<typeof summary>;
export type ManifestEntry = z.infer<typeof entry>;
export type Metrics = ManifestEntry["metrics"];

export const manifestLists = new LogCache((file) => readAvro(file).records.map((row) => listed.parse(row)));

/** The live entries of each. */
export const manifests = new LogCache((file) => {
  const { records, meta } = readAvro(file);
  const entries = records.map((row) => entry.parse(row)).filter(({ status }) => status !== "deleted");
  return { entries, specId: Number(meta.get("partition-spec-id") ?? 0) };
});

/** Equal for equal values. An int that was promoted equals its long. */
export function textOf(value: unknown): string {
  return JSON.stringify(value, (_, part) => {
    if (part instanceof Uint8Array) return Buffer.from(part).toString("base64");
    if (part instanceof Map) return [...part].sort(([a], [b]) => a - b);
    return typeof part === "bigint" || typeof part === "number" ? String(part) : part;
  });
}
