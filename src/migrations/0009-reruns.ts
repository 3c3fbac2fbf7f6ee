export const statements = [
  `CREATE TABLE prunewatch.pauses (
    source text,
    since timestamptz NOT NULL DEFAULT now(),
    actor text
  )`,
  "CREATE UNIQUE INDEX ON prunewatch.pauses (coalesce(source, ''))",

  `CREATE TABLE prunewatch.rerun_time (
    source text PRIMARY KEY,
    spent_seconds double precision NOT NULL,
    as_of timestamptz NOT NULL
  )`,
];
