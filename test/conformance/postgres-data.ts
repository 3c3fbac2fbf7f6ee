import { HIDDEN } from "./suite.js";

/** Each fault comes from `shift`, which is declared IMMUTABLE and then changed. */
export const POSTGRES_DATA = `
  CREATE TABLE sound AS SELECT id, 10 * id AS v, id % 5 AS k, sqrt(id + 2) AS x, repeat('.', 200) AS pad FROM generate_series(0, 3999) id;
  CREATE INDEX ON sound USING brin (v) WITH (pages_per_range = 2);
  CREATE INDEX ON sound (k, id DESC);
  CREATE TABLE busy (id int, v int);
  CREATE INDEX ON busy USING brin (v);

  CREATE FUNCTION shift(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n; END';
  CREATE TABLE faulty AS SELECT *, ${HIDDEN.big} AS big, ${HIDDEN.amount} AS amount, timestamp '${HIDDEN.at}' AS at FROM sound ORDER BY id;
  CREATE INDEX faulty_brin ON faulty USING brin (shift(id)) WITH (pages_per_range = 4);
  CREATE TABLE parted (id int) PARTITION BY RANGE (shift(id));
  CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (2000);
  CREATE TABLE parted_high PARTITION OF parted FOR VALUES FROM (2000) TO (MAXVALUE);
  INSERT INTO parted SELECT id FROM sound;
  CREATE TABLE parent (id int);
  CREATE TABLE child (CONSTRAINT low CHECK (shift(id) < 2000)) INHERITS (parent);
  INSERT INTO child SELECT id FROM sound WHERE id < 2000;
  CREATE OR REPLACE FUNCTION shift(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN CASE n WHEN 1000 THEN 3999999 ELSE n END; END';
  ANALYZE`;
