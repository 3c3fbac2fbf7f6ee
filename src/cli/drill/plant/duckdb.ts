import { join } from "node:path";
import { DEFAULT_BUDGET, type Table } from "../../../core/source.js";
import { type Claim, writeParquet } from "../../demo/parquet-file.js";
import type { Planted } from "./planter.js";

const GROUP_ROWS = 100;

/** Ten groups of ten values, each ten times. The third group holds 20 to 29. */
const COLUMNS = [
  { name: "n", type: "integer" as const, values: Array.from({ length: 1000 }, (_, row) => Math.floor(row / 10)) },
];

const inThirdGroup =
  (lie: object): Claim =>
  (truth, _, group) =>
    group === 2 ? { ...truth, ...lie } : truth;

export function plant(folder: string): Planted {
  const write = (name: string, claim?: Claim): Table => {
    const path = join(folder, `${name}.parquet`);
    writeParquet(path, COLUMNS, GROUP_ROWS, claim);
    return { path };
  };
  const tables = {
    sound: write("sound"),
    high_min: write("high_min", inThirdGroup({ min_value: 21 })),
    low_max: write("low_max", inThirdGroup({ max_value: 28 })),
  };
  return {
    source: { name: "drill", engine: "duckdb", tables, roots: [], budget: DEFAULT_BUDGET },
    trials: [
      { sql: "SELECT n FROM sound WHERE n = 20", rows: 10 },
      { fault: "a minimum that is too high", sql: "SELECT n FROM high_min WHERE n = 20", rows: 10 },
      { fault: "a maximum that is too low", sql: "SELECT n FROM low_max WHERE n BETWEEN 29 AND 30", rows: 20 },
    ],
  };
}
