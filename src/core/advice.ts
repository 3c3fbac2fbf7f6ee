import type { Replay } from "./replay.js";
import type { Source } from "./source.js";

/** A layout that is under way when the time is up has the grace to finish in. */
export const ADVICE_LIMITS = { seconds: 600, mostSeconds: 3600, graceSeconds: 60 };

export interface AdviceRequest {
  source: Source;
  table: string;
  workload: RecordedQuery[];
  sampleRows: number;
  /** No layout is begun after this long. */
  seconds: number;
}

/** One shape of query, how often it ran, and some of its runs. */
export interface RecordedQuery {
  hash: string;
  /** Without literals. */
  text: string;
  spans: number;
  /** False for a query whose spans name no table, such as a join. It may not read this one. */
  namesTable: boolean;
  replays: Replay[];
}

export interface Ordering {
  /** `kept` leaves the rows in the order that they have. */
  kind: "kept" | "sort" | "z_order";
  columns: string[];
}

export interface Candidate {
  order: Ordering;
  row_group_rows: number;
}

/** As `advise --json` prints it. It holds no literal and no value from the data. */
export interface Advice {
  source: string;
  table: string;
  format: string;
  rows: number;
  /** Null when the candidates were whole copies. Otherwise their bytes are estimates for the whole table. */
  sample: { rows: number; one_in: number } | null;
  queries: { query_hash: string; query: string; spans: number; replays: number }[];
  left_out: { query_hash: string; query: string; spans: number; reason: string }[];
  /** The share of the workload that filters on each. */
  filtered_columns: { name: string; share: number }[];
  current: Measurement;
  /** True for a partitioned Delta or Iceberg table, which is measured on a copy in its order and size of row group. */
  current_is_copy: boolean;
  /** Fewest bytes first. */
  candidates: MeasuredCandidate[];
  /** Null when the current layout is as good as any. */
  advice: Recommendation | null;
  /** False if the time or the memory ran out before every candidate was tried. */
  complete: boolean;
}

export interface Measurement {
  /** For one query, as a mean weighted by frequency. */
  bytes_read: number;
  /** In the order of `queries`. */
  bytes_by_query: number[];
  /** The hashes of queries whose result is not that of the table with pruning off, and of those that cannot be compared. */
  changed: string[];
  unchecked: string[];
}

export interface MeasuredCandidate extends Candidate, Measurement {
  layout: string;
  table_bytes: number;
  /** The hashes of the queries that read more than they do now. */
  worse: string[];
  /** How the copy differs from the table besides its layout, as sentences. */
  differences: string[];
}

export interface Recommendation extends MeasuredCandidate {
  /** For a Delta table `OPTIMIZE`, for a folder of Parquet `COPY`. Null where none is safe, or the format has none. */
  statement: string | null;
  note: string;
}

export function describeOrdering({ kind, columns }: Ordering): string {
  if (kind === "kept") return "the current order";
  return `${kind === "sort" ? "sort" : "Z-order"} by ${columns.join(", ")}`;
}
