import type { Source } from "../../../core/source.js";
import { plant as plantFiles } from "./duckdb.js";
import type { Planted } from "./planter.js";

/** The files of DuckDB's drill, read by the source's own Python. */
export function plant(folder: string, { python }: Source): Planted {
  const read = (table: string, n: number): string => JSON.stringify({ table, filters: [["n", "=", n]] });
  return {
    source: { ...plantFiles(folder).source, engine: "pyarrow", python },
    trials: [
      { sql: read("sound", 20), rows: 10 },
      { fault: "a minimum that is too high", sql: read("high_min", 20), rows: 10 },
      { fault: "a maximum that is too low", sql: read("low_max", 29), rows: 10 },
    ],
  };
}
