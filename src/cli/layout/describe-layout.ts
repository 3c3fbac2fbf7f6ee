import { count, formatBytes, formatNumber } from "../../core/format.js";
import type { ColumnLayout, GroupPlace, LayoutReport, PredicateReport, Spread } from "../../core/layout.js";
import { formatAmount } from "../../dashboards/panels/format-unit.js";
import { paragraphs, table } from "../output.js";

const SHOWN = 3;
const LONGEST_FILTER = 60;

const placeOf = ({ file, row_group }: GroupPlace): string => `${file}, row group ${row_group}`;
const andMore = (total: number): string[] => (total > SHOWN ? [`  and ${formatNumber(total - SHOWN)} more`] : []);
const shorten = (sql: string): string => (sql.length > LONGEST_FILTER ? `${sql.slice(0, LONGEST_FILTER - 1)}…` : sql);

export function describeLayout(found: LayoutReport): string[] {
  const { unreadable, columns, where } = found;
  return paragraphs([
    ...(found.files > 0 ? [describeTotals(found), describeSizes(found), describeColumns(found)] : []),
    describeHistory(found),
    ...columns.map(describeWidened),
    ...(where ? describePredicate(where, found) : []),
    [
      ...unreadable.slice(0, SHOWN).map(({ file, message }) => `left out: ${file}: ${message}`),
      ...andMore(unreadable.length),
    ],
  ]);
}

function describeTotals({ rows, row_groups, files, bytes, partitions, partition_columns }: LayoutReport): string[] {
  const keys = partition_columns.map(({ name, values }) => `${name} (${count(values, "value")})`);
  return [
    `${count(rows, "row")} in ${count(row_groups, "row group")} and ${count(files, "file")}, ${formatBytes(bytes)}`,
    ...(keys.length > 0 ? [`${count(partitions, "partition")} by ${keys.join(", ")}`] : []),
  ];
}

function describeHistory({ format, version, layout_changes }: LayoutReport): string[] {
  if (version === null) return [];
  return [
    `These are the live files of ${format} version ${version}. Rows that it has deleted from them still count here.`,
    ...layout_changes
      .slice(-SHOWN)
      .map((change) => `  ${change.operation} in version ${change.version}, at ${change.at}`),
  ];
}

function describeSizes({ file_bytes, group_bytes, group_rows }: LayoutReport): string[] {
  const cells = ({ min, median, max }: Spread, format = formatBytes): string[] => [min, median, max].map(format);
  return table([
    ["", "smallest", "median", "largest"],
    ["file", ...cells(file_bytes)],
    ["row group", ...cells(group_bytes)],
    ["rows in a group", ...cells(group_rows, formatNumber)],
  ]);
}

function describeColumns({ columns }: LayoutReport): string[] {
  const some = (part: number, whole: number): string =>
    part === 0 ? "no" : part === whole ? "yes" : `in ${formatNumber(part)} of ${formatNumber(whole)}`;
  return table([
    ["column", "type", "bytes", "share", "statistics", "page index", "bloom filter", "a lookup reads"],
    ...columns.map(({ name, type, bytes, share, groups, lookup_share, ...column }) => [
      ...[name, type, formatBytes(bytes), formatAmount(share, "share")],
      ...[column.with_statistics, column.with_page_index, column.with_bloom_filter].map((part) => some(part, groups)),
      lookup_share === null ? "-" : formatAmount(lookup_share, "share"),
    ]),
  ]);
}

function describeWidened({ name, widened, widened_groups }: ColumnLayout): string[] {
  const [widest] = widened;
  if (!widest) return [];
  return [
    `${name}: outliers or late rows widen ${count(widened_groups, "row group")}. The median range spans ${count(widest.typical, "group")}.`,
    ...widened
      .slice(0, SHOWN)
      .map((group) => `  ${placeOf(group)}: ${group.min} to ${group.max} spans ${formatNumber(group.spans)}`),
    ...andMore(widened_groups),
  ];
}

function describePredicate(where: PredicateReport, { rows, partitions }: LayoutReport): string[][] {
  const { groups_considered, groups_skipped_with_matches, filters, verdict, detail } = where;
  const fates = {
    skipped: where.groups_skipped,
    "read, with matches": where.groups_read_with_matches,
    "read for nothing": where.groups_read_for_nothing,
  };
  const inPartitions =
    partitions > 1 ? `, in ${formatNumber(where.partitions_read)} of ${count(partitions, "partition")}` : "";
  return [
    [
      `With the predicate, DuckDB reads ${formatNumber(where.groups_read)} of ${count(groups_considered, "row group")}${inPartitions}`,
      ...table(
        Object.entries(fates).map(([fate, n]) => [
          fate,
          formatNumber(n),
          formatAmount(n / (groups_considered || 1), "share"),
        ]),
      ),
    ],
    table([
      ["filter", "rows left", "groups that it reads alone"],
      ["(all rows)", formatNumber(rows), ""],
      ["(in the groups read)", formatNumber(where.rows_read), ""],
      ...filters.map(({ sql, rows_surviving, groups_read }) => [
        shorten(sql),
        formatNumber(rows_surviving),
        groups_read === null ? "-" : formatNumber(groups_read),
      ]),
    ]),
    ...filters
      .filter(({ why_not_pruned }) => why_not_pruned.length > 0)
      .map(({ sql, why_not_pruned }) => [
        `Why ${shorten(sql)} does not skip more`,
        ...why_not_pruned.map(({ reason, detail }) => `  ${reason.replace("_", " ")}: ${detail}`),
      ]),
    [
      `${verdict}: ${detail}`,
      ...where.wrongly_skipped
        .slice(0, SHOWN)
        .map((group) => `  --> ${placeOf(group)} is skipped, and holds ${count(group.matches, "matching row")}`),
      ...andMore(groups_skipped_with_matches),
      ...(verdict === "sound" ? [] : ["prunewatch audit on the same path checks the metadata against the values."]),
    ],
  ];
}
