import { dirname, relative, sep } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { PartitionClaim } from "../auditor/judge-partition.js";

const PARTITION = /^([^=]+)=(.*)$/s;

/** How Hive, DuckDB, Iceberg and pandas name the partition of nulls. All but the first can be a plain string too. */
const HIVE_NULL = "__HIVE_DEFAULT_PARTITION__";
const OTHER_NULLS = new Set(["NULL", "null", "None", "nan", "NaT", "<NA>", ""]);

/**
 * What the `name=value` folders above a file claim. Those at the end of `root` count too, so that one partition
 * of a table can be audited alone.
 */
export function hivePartitions(root: string, path: string): PartitionClaim[] {
  if (!path.includes("=")) return [];
  const above = root.split(sep);
  const tableDepth = above.findLastIndex((folder) => !PARTITION.test(folder)) + 1;
  return [...above.slice(tableDepth), ...relative(root, dirname(path)).split(sep)].flatMap((folder) => {
    const [, name, text] = PARTITION.exec(folder) ?? [];
    return name === undefined || text === undefined ? [] : { column: percentDecode(name), text, readings: read(text) };
  });
}

function read(text: string): (string | null)[] {
  // Hive and Spark put empty strings with the nulls.
  if (text === HIVE_NULL) return [null, ""];
  // Some writers escape nothing, and Java's URL encoder turns a space into a plus.
  const readings = [...new Set([percentDecode(text), text, percentDecode(text.replaceAll("+", " "))])];
  return OTHER_NULLS.has(text) ? [...readings, null] : readings;
}
