import type { Counters } from "../../../core/counters.js";
import type { FileVersion } from "../../../metadata/files/file-version.js";
import { rowGroupSizes } from "../../../metadata/parquet/footer-facts.js";
import { hasPushedFilter, type Operator, operatorsOf, type Profile, parquetScansOf, storedScansOf } from "./profile.js";

const HIVE_FOLDER = /[\\/][^\\/=]+=[^\\/]*[\\/]/;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/**
 * `files` are those of all the query's scans, if known. The totals come from their footers, because the profile leaves
 * out files that were pruned whole, groups that a LIMIT never reached, and scans that the planner removed.
 */
export function countersOf(profile: Profile, files: FileVersion[] | undefined, footerMs: number): Counters {
  const scans = parquetScansOf(profile);
  const columns = scans.flatMap(({ extra_info }) => extra_info.Projections || []);
  const filters = operatorsOf(profile).filter((operator) => operator.type === "FILTER" || hasPushedFilter(operator));
  const counters: Counters = {
    bytesOpened: profile.io?.total_bytes_read,
    columns: scans.length > 0 ? [...new Set(columns)] : undefined,
    rowsSurviving: filters.length > 0 ? filters.map((filter) => filter.intermediate_rows) : undefined,
  };
  const stored = storedScansOf(profile);
  if (stored.length > 0) {
    const { groupsConsidered, groupsRead } = groupsOf([...scans, ...stored], []);
    return { ...counters, groupsConsidered, groupsRead };
  }
  if (scans.length === 0 && !files?.length) return counters;
  return { ...counters, ...groupsOf(scans, files && rowGroupSizes(files, footerMs)), ...partitionsOf(scans, files) };
}

function groupsOf(scans: Operator[], sizes: number[] | undefined): Counters {
  const groupsRead = sum(scans.map((scan) => scan.row_groups_scanned ?? 0));
  if (!sizes) return { groupsRead };
  // A plan may scan one table twice, and then considers its groups twice.
  const groupsConsidered = Math.max(sizes.length, sum(scans.map((scan) => scan.total_row_groups_to_scan ?? 0)));
  const readAllOnce = groupsRead === sizes.length && groupsConsidered === sizes.length;
  return { groupsConsidered, groupsRead, rowsScanned: readAllOnce ? sum(sizes) : rowsIn(groupsRead, sizes) };
}

/** The profile does not say which groups were read, so their rows are known only when that makes no difference. */
function rowsIn(groups: number, [first = 0, ...others]: number[]): number | undefined {
  return groups === 0 || others.every((size) => size === first) ? groups * first : undefined;
}

/** DuckDB prunes Hive partitions file by file, and so counts them. */
function partitionsOf(scans: Operator[], files: FileVersion[] | undefined): Counters {
  const counts = scans.map(({ extra_info }) => String(extra_info["Scanning Files"] ?? extra_info["Total Files Read"]));
  const isPartitioned = files ? files.some(({ path }) => HIVE_FOLDER.test(path)) : counts.join().includes("/");
  if (!isPartitioned) return {};
  const partitionsRead = sum(counts.map((count) => Number(count.split("/")[0])));
  const listed = sum(counts.map((count) => Number(count.split("/").at(-1))));
  return { partitionsConsidered: Math.max(files?.length ?? 0, listed), partitionsRead };
}
