import type { Source } from "../../../core/source.js";
import { Cluster } from "../../../engines/trino/cluster.js";
import type { Planted } from "./planter.js";
import { plantInScratchTable } from "./scratch-table.js";

/**
 * A scratch Hive table, made with SQL alone. Its column is then declared shorter than its file has it, so the value
 * that Trino reads lies below the minimum in the footer.
 */
export function plant(_folder: string, source: Source): Promise<Planted> {
  const cluster = new Cluster(source);
  const schema = source.drillSchema ? `${source.drillSchema}.` : "";
  return plantInScratchTable(
    source,
    (text) => cluster.rows(text, "pruned"),
    (name) => ({
      table: schema + name,
      statements: [
        `CREATE TABLE ${schema}${name} WITH (format = 'PARQUET') AS SELECT 20 AS n, CAST('abc' AS varchar) AS code`,
        `ALTER TABLE ${schema}${name} DROP COLUMN code`,
        `ALTER TABLE ${schema}${name} ADD COLUMN code varchar(2)`,
      ],
      lost: { fault: "a minimum that is too high", sql: `SELECT n FROM ${schema}${name} WHERE code = 'ab'`, rows: 1 },
    }),
  );
}
