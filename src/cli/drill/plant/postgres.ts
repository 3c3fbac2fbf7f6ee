import type { Source } from "../../../core/source.js";
import type { Planted } from "./planter.js";

const declareKey = (body: string): string =>
  `CREATE OR REPLACE FUNCTION pg_temp.key(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN ${body}; END'`;

/** An index, a partition bound and a CHECK all go stale when the function under them is changed. */
const SET_UP = `
  ${declareKey("n")};
  CREATE TEMP TABLE indexed AS SELECT n FROM generate_series(0, 4999) n;
  CREATE INDEX ON indexed USING brin (pg_temp.key(n)) WITH (pages_per_range = 1);
  CREATE TEMP TABLE parted (n int) PARTITION BY RANGE (pg_temp.key(n));
  CREATE TEMP TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (100);
  CREATE TEMP TABLE checked (n int);
  CREATE TEMP TABLE child (CHECK (pg_temp.key(n) < 100)) INHERITS (checked);
  INSERT INTO parted VALUES (7);
  INSERT INTO child VALUES (7);
  ANALYZE indexed;
  ${declareKey("CASE n WHEN 7 THEN 9999 ELSE n END")}`;

/** Temporary objects in a transaction that is never committed. A replica can hold none, so the drill goes to `url`. */
export function plant(_folder: string, configured: Source): Planted {
  const lostFrom = (table: string): string => `SELECT n FROM pg_temp.${table} WHERE pg_temp.key(n) = 9999`;
  return {
    source: { ...configured, replicaUrl: undefined, setUp: SET_UP },
    trials: [
      { sql: "SELECT n FROM pg_temp.indexed WHERE pg_temp.key(n) = 20", rows: 1 },
      { fault: "a stale BRIN index", sql: lostFrom("indexed"), rows: 1 },
      { fault: "a row in the wrong partition", sql: lostFrom("parted"), rows: 1 },
      { fault: "a false CHECK", sql: lostFrom("checked"), rows: 1 },
    ],
  };
}
