import { formatValue } from "../auditor/format-value.js";
import { judgeNanCount, judgeNullCount, judgeRowCount } from "../auditor/judge-counts.js";
import { judgePartition, type PartitionClaim } from "../auditor/judge-partition.js";
import type { Notebook, Objection } from "../auditor/notebook.js";
import type { Observed } from "../auditor/observed.js";
import type { ReadWindow } from "../files/read-window.js";
import { BloomFilter } from "./format/bloom-filter.js";
import type { Chunk } from "./format/footer.js";
import { readColumnIndex, readOffsetIndex } from "./format/page-index.js";
import type { Leaf } from "./format/schema.js";
import { judgeColumnIndex, judgeOffsetIndex } from "./judge-page-index.js";
import { judgeCurrentBounds, judgeDeprecatedBounds } from "./judge-statistics.js";
import { type ScannedChunk, scanChunk } from "./scan-chunk.js";

export interface ChunkUnderAudit {
  window: ReadWindow;
  chunk: Chunk;
  leaf: Leaf;
  notebook: Notebook;
}

/** Holds all that a file and its folders claim about one column chunk against the values. Undefined if unreadable. */
export async function auditChunk(
  subject: ChunkUnderAudit,
  partitions: PartitionClaim[],
): Promise<Observed | undefined> {
  const { window, chunk, leaf, notebook } = subject;
  const { bloomFilterOffset, offsetIndex, columnIndex } = chunk;
  const bloomFilter =
    bloomFilterOffset === undefined || chunk.encrypted
      ? undefined
      : await notebook.attempt("bloom filter", () => BloomFilter.read(window, bloomFilterOffset));
  const scanned = await notebook.attempt("values", () => scanChunk(window, chunk, leaf, bloomFilter));
  if (!scanned) return undefined;
  const { observed, pages } = scanned;

  await judgeFooterClaims(chunk, scanned, subject);
  if (bloomFilter) notebook.record(judgeBloomFilter(scanned, leaf));
  if (offsetIndex) {
    await notebook.judge("offset index", async () =>
      judgeOffsetIndex(await readOffsetIndex(window, offsetIndex), pages),
    );
  }
  if (columnIndex) {
    await notebook.judge("column index", async () =>
      judgeColumnIndex(await readColumnIndex(window, columnIndex), pages, leaf.type),
    );
  }
  for (const claim of partitions) {
    await notebook.judge("folder name", () => judgePartition(claim, observed, leaf.type.meaning));
  }
  return observed;
}

/** Holds a summary's copy of a chunk's metadata against the values in the data file. */
export async function auditSummarisedChunk(subject: ChunkUnderAudit, claims: Chunk): Promise<Observed | undefined> {
  const { window, chunk, leaf, notebook } = subject;
  const scanned = await notebook.attempt("values", () => scanChunk(window, chunk, leaf));
  if (scanned) await judgeFooterClaims(claims, scanned, subject);
  return scanned?.observed;
}

async function judgeFooterClaims(
  claims: Chunk,
  scanned: ScannedChunk,
  { leaf, notebook }: ChunkUnderAudit,
): Promise<void> {
  const { statistics } = claims;
  const { observed } = scanned;
  await notebook.judge("bounds", () => judgeCurrentBounds(statistics, observed, leaf.type));
  await notebook.judge("deprecated bounds", () => judgeDeprecatedBounds(statistics, observed, leaf.type));
  notebook.record(judgeNullCount("null_count", statistics.nulls, observed));
  notebook.record(judgeNanCount("nan_count", statistics.nans, observed));
  notebook.record(judgeRowCount("num_values", claims.values, observed.values, "values"));
  notebook.record(judgeDictionary(claims, scanned, leaf));
  if (leaf.type.order === "unknown") {
    notebook.skip({ cause: "unsupported", message: "bounds: the column's type or sort order is unknown" });
  }
  if (claims.hasGeospatialStatistics) {
    notebook.skip({ cause: "unsupported", message: "bounds: geospatial statistics are not supported" });
  }
}

function judgeDictionary(
  { onlyDictionary: field }: Chunk,
  { outsideDictionary }: ScannedChunk,
  { type }: Leaf,
): Objection[] {
  if (!field || !outsideDictionary) return [];
  const message = `a page does not go by the dictionary, although ${field} says that all do`;
  const actual = formatValue(outsideDictionary.value, type.meaning);
  return [
    { kind: "dictionary", field, message, claimed: "only the dictionary's values", actual, row: outsideDictionary.row },
  ];
}

function judgeBloomFilter({ denied, observed }: ScannedChunk, { type }: Leaf): Objection[] {
  const about = { kind: "bloom_filter", field: "bloom filter" } as const;
  if (denied) {
    const actual = formatValue(denied.value, type.meaning);
    const message = "the bloom filter denies a value that is there";
    const objection = { ...about, message, claimed: `no row holds ${actual}`, actual, row: denied.row };
    // A boolean's plain encoding is one bit, which has no agreed hash. parquet-mr leaves such a filter empty.
    return [type.layout === "boolean" ? { ...objection, hazard: "boolean_bloom_filter" } : objection];
  }
  if (type.layout !== "float16" || !observed.min) return [];
  const actual = formatValue(observed.min.value, type.meaning);
  const message = "a FLOAT16 column has a bloom filter";
  const claimed = `a row may hold ${actual}`;
  return [{ ...about, hazard: "float16_bloom_filter", message, claimed, actual, row: observed.min.row }];
}
