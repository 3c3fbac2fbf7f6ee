import type { ColumnLayout, LayoutReport, Spread } from "../../core/layout.js";
import { formatRange } from "../auditor/format-value.js";
import { totalSize } from "../files/file-version.js";
import type { Column, Footers, Group, LaidOutFile } from "./footers.js";
import { overlapOf } from "./overlap.js";

const WIDENED_KEPT = 100;

export function summarise(footers: Footers): LayoutReport {
  const { table, files, groups, columns, unreadable, partitionColumns } = footers;
  const columnBytes = columns.reduce((total, { bytes }) => total + bytes, 0);
  return {
    format: table.format,
    version: table.version ?? null,
    layout_changes: footers.changes.map((change) => ({ ...change, at: change.at.toISOString() })),
    files: files.length,
    bytes: totalSize(files),
    rows: footers.rows,
    partitions: partitionsAmong(files),
    partition_columns: partitionColumns.map((name) => ({
      name,
      values: new Set(files.map(({ partition }) => partition[name])).size,
    })),
    row_groups: groups.length,
    file_bytes: spreadOf(files.map(({ size }) => size)),
    group_rows: spreadOf(groups.map(({ rows }) => rows)),
    group_bytes: spreadOf(groups.map(({ bytes }) => bytes)),
    columns: columns.map((column) => summariseColumn(column, groups, columnBytes)),
    unreadable,
  };
}

/** A table that is not partitioned is one partition. */
export function partitionsAmong(files: LaidOutFile[]): number {
  return new Set(files.map(({ partition }) => JSON.stringify(partition))).size;
}

function summariseColumn(column: Column, groups: Group[], columnBytes: number): ColumnLayout {
  const { depth, bounded, unbounded, typical, widened } = overlapOf(column);
  const present = column.ranges.filter(Boolean).length;
  return {
    name: column.name,
    type: column.typeName,
    bytes: column.bytes,
    share: column.bytes / (columnBytes || 1),
    groups: present,
    with_statistics: present - unbounded,
    with_page_index: column.pageIndexes,
    with_bloom_filter: column.bloomFilters,
    lookup_share: bounded + unbounded > 0 ? (depth + unbounded) / groups.length : null,
    widened_groups: widened.length,
    widened: widened.slice(0, WIDENED_KEPT).map(({ group, range, spans }) => {
      const { file, row_group } = groups[group] as Group;
      return { file, row_group, ...formatRange(range.min, range.max, column.type), spans, typical };
    }),
  };
}

function spreadOf(values: number[]): Spread {
  const sorted = Float64Array.from(values).sort();
  return { min: sorted[0] ?? 0, median: sorted[sorted.length >> 1] ?? 0, max: sorted.at(-1) ?? 0 };
}
