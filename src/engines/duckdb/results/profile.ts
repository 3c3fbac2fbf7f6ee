import { readFileSync, writeFileSync } from "node:fs";

/** The parts of DuckDB's JSON profile that prunewatch reads. */
export interface Profile {
  io?: { total_bytes_read?: number };
  query?: { sql?: string };
  operator?: Operator[];
}

export interface Operator {
  type: string;
  extra_info: Record<string, string | string[] | undefined>;
  intermediate_rows: number;
  row_groups_scanned?: number;
  total_row_groups_to_scan?: number;
  children?: Operator[];
}

/**
 * The file to which one connection writes the profile of each query, once its result is drained.
 * Its name must end in `.txt` to be set while profiling is off.
 */
export class ProfileFile {
  constructor(readonly path: string) {}

  /** Profiles hold the query's literals, so only the owner may read the file. */
  clear(): void {
    writeFileSync(this.path, "", { mode: 0o600 });
  }

  /** A query that is answered from metadata alone writes nothing, and gives an empty profile. */
  read(): Profile {
    return JSON.parse(readFileSync(this.path, "utf8") || "{}");
  }
}

/** All operators, each after those that feed it. */
export function operatorsOf({ operator = [] }: Profile): Operator[] {
  return operator.flatMap((parent) => [...operatorsOf({ operator: parent.children }), parent]);
}

export function parquetScansOf(profile: Profile): Operator[] {
  return operatorsOf(profile).filter(({ extra_info }) => "Total Files Read" in extra_info && isParquet(extra_info));
}

/** Scans of tables in a database. */
export function storedScansOf(profile: Profile): Operator[] {
  return operatorsOf(profile).filter(
    ({ extra_info, row_groups_scanned }) => "Table" in extra_info && row_groups_scanned !== undefined,
  );
}

/** The second scan of a late materialisation names no function. */
function isParquet(info: Operator["extra_info"]): boolean {
  return /^(READ_PARQUET|PARQUET_SCAN|)$/.test(String(info.Function ?? ""));
}

export function hasPushedFilter({ extra_info }: Operator): boolean {
  return ["Filters", "File Filters", "Dynamic Filters"].some((key) => extra_info[key]);
}
