/** A lateral subquery on `pg_type`: the types that a domain, array, row or range is made of. */
export const PARTS_OF_TYPE = `
  SELECT typbasetype AS part, typtypmod AS part_modifier WHERE typbasetype <> 0
  UNION ALL SELECT typelem, -1 WHERE typelem <> 0
  UNION ALL SELECT atttypid, atttypmod FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0
  UNION ALL SELECT rngsubtype, -1 FROM pg_range WHERE typtype = 'r' AND rngtypid = pg_type.oid
  UNION ALL SELECT refobjid, -1 FROM pg_depend
  WHERE typtype = 'm' AND classid = 'pg_type'::regclass AND objid = pg_type.oid AND refclassid = classid`;
