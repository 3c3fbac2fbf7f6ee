import type { Candidate, Ordering } from "../../../core/advice.js";
import { quoteIdentifier, quoteString } from "../../../core/sql/quote.js";

/** What a rewrite has to keep of a table. */
export interface Original {
  /** A SELECT of all its rows. */
  rows: string;
  partitionColumns: string[];
  /** Whether the files hold the partition columns too. */
  holdsPartitionColumns: boolean;
  compression: string;
}

const FILE_SIZE = "1GiB";
/** 15 bits, which still fit a BIGINT when each has a hexadecimal digit to itself. */
const HIGHEST_RANK = 2 ** 15 - 1;

/**
 * The one text that writes both the copies that are measured and the user's own. Its target is always a folder, which
 * DuckDB refuses to write unless it is new or empty.
 */
export function copyStatement(original: Original, { order, row_group_rows }: Candidate, folder: string): string {
  const partition = original.partitionColumns.map(quoteIdentifier);
  const keys = order.kind === "kept" ? [] : [...partition, ...keysOf(order, partition)];
  const options = [
    "FORMAT parquet",
    `COMPRESSION ${original.compression}`,
    `ROW_GROUP_SIZE ${row_group_rows}`,
    partition.length > 0 ? `PARTITION_BY (${partition.join(", ")})` : `FILE_SIZE_BYTES '${FILE_SIZE}'`,
    ...(original.holdsPartitionColumns ? ["WRITE_PARTITION_COLUMNS true"] : []),
  ];
  return [
    "SET threads = 1; -- with more, DuckDB does not keep the order when it writes a folder",
    "COPY (",
    `  ${original.rows}`,
    ...(keys.length > 0 ? [`  ORDER BY ${keys.join(", ")}`] : []),
    `) TO ${quoteString(folder)} (${options.join(", ")});`,
    "RESET threads;",
  ].join("\n");
}

/**
 * A Z-order interleaves the bits of each column's rank, so it works for any type and any skew, and needs no value from
 * the data. Reading a rank's binary digits as hexadecimal spreads them four bits apart.
 */
function keysOf({ kind, columns }: Ordering, partition: string[]): string[] {
  const names = columns.map(quoteIdentifier);
  if (kind === "sort") return names;
  // DuckDB 2.0 has an internal error when two windows are partitioned by a bare Hive column.
  const within = partition.length > 0 ? `PARTITION BY hash(${partition.join(", ")}) ` : "";
  const terms = names.map((name, index) => {
    const rank = `(${HIGHEST_RANK} * percent_rank() OVER (${within}ORDER BY ${name}))::INTEGER`;
    return `${2 ** (names.length - 1 - index)} * ('0x' || bin(${rank}))::BIGINT`;
  });
  return [terms.join("\n    + ")];
}

/** In Spark SQL. With one column, ZORDER BY is a sort. */
export function optimizeStatement(root: string, { columns }: Ordering): string {
  const quote = (name: string): string => `\`${name.replaceAll("`", "``")}\``;
  const by = columns.length > 0 ? ` ZORDER BY (${columns.map(quote).join(", ")})` : "";
  return `OPTIMIZE delta.${quote(root)}${by};`;
}
