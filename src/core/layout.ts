import type { ValueRange } from "./finding.js";
import type { Source } from "./source.js";

/** As `layout --json` prints it. Ranges are values from the data, and filters hold literals. */
export interface LayoutReport {
  format: string;
  /** Of a Delta or Iceberg table: its version, and its recent compactions and re-clusterings, oldest first. */
  version: string | null;
  layout_changes: { version: string; at: string; operation: string }[];
  files: number;
  bytes: number;
  rows: number;
  partitions: number;
  partition_columns: { name: string; values: number }[];
  row_groups: number;
  file_bytes: Spread;
  group_rows: Spread;
  group_bytes: Spread;
  columns: ColumnLayout[];
  /** These are in no other figure. */
  unreadable: { file: string; message: string }[];
  where?: PredicateReport;
}

export interface Spread {
  min: number;
  median: number;
  max: number;
}

export interface ColumnLayout {
  name: string;
  type: string;
  bytes: number;
  /** Of the bytes of all columns, from 0 to 1. */
  share: number;
  /** The row groups that have the column, and those of them that have each aid to skipping. */
  groups: number;
  with_statistics: number;
  with_page_index: number;
  with_bloom_filter: number;
  /** The share of all row groups whose bounds let a point lookup in. Null for a column with no values. */
  lookup_share: number | null;
  widened_groups: number;
  /** The widest of them. */
  widened: WidenedGroup[];
}

export interface GroupPlace {
  file: string;
  row_group: number;
}

export interface WidenedGroup extends GroupPlace, ValueRange {
  /** How many groups' middles its range spans, and how many the median group's does. */
  spans: number;
  typical: number;
}

/** What became of a row group under a predicate. The last is a fault. */
export type Fate = "skipped" | "read_with_matches" | "read_for_nothing" | "skipped_with_matches";

export interface PredicateReport {
  /** `fault`: pruning changes which rows match. `unverified`: DuckDB believes a claim that could not be checked. */
  verdict: "sound" | "fault" | "unverified";
  detail: string;
  engine_version: string;
  partitions_read: number;
  groups_considered: number;
  groups_read: number;
  /** With those that hold a match. */
  groups_skipped: number;
  groups_read_with_matches: number;
  groups_read_for_nothing: number;
  groups_skipped_with_matches: number;
  /** The first of those. */
  wrongly_skipped: (GroupPlace & { matches: number })[];
  /** The rows of the groups that were read. */
  rows_read: number;
  /** With pruning off, and on. */
  rows_matching: number;
  rows_returned: number;
  filters: FilterReport[];
}

/** One operand of the predicate's top-level AND. */
export interface FilterReport {
  sql: string;
  /** The rows read that pass this filter and all before it. */
  rows_surviving: number;
  /** Under this filter alone. Null if it fails without the others. */
  groups_read: number | null;
  why_not_pruned: { reason: WhyNotPruned; detail: string }[];
}

export type WhyNotPruned = "expression" | "missing_statistics" | "overlap" | "form" | "unselective";

/** Row groups as boxes over two columns, in units that a chart can draw. */
export interface Picture {
  x: Axis;
  y: Axis;
  boxes: Box[];
  /** Groups that lack bounds on either column, and groups beyond what one chart can show. */
  without_bounds: number;
  left_out: number;
  /** Together these hold every row that can match. */
  regions: Region[];
}

export interface Axis {
  name: string;
  /** A `time` is in milliseconds. A `rank` is an index into `labels`. */
  scale: "number" | "time" | "rank";
  labels?: string[];
}

/** A side that is null is open. */
export interface Region {
  x: [number | null, number | null];
  y: [number | null, number | null];
}

export interface Box extends GroupPlace {
  x: [number, number];
  y: [number, number];
  x_range: ValueRange;
  y_range: ValueRange;
  rows: number;
  fate?: Fate;
  matches?: number;
}

export interface LayoutRequest {
  source: Source;
  /** One of the source's tables. */
  path: string;
  where?: string;
  /** The columns to draw. Any that is left out is chosen. */
  draw?: { x?: string; y?: string };
}

export interface Inspection {
  report: LayoutReport;
  picture?: Picture;
}
