export const statements = [
  `CREATE TABLE prunewatch.ledger (
    seq bigint PRIMARY KEY,
    at timestamptz(3) NOT NULL,
    kind text NOT NULL CHECK (kind IN ('begun', 'ended', 'abandoned', 'signed_off', 'fixed', 'undeclared')),
    backfill text CHECK ((backfill IS NULL) = (kind = 'undeclared')),
    source text NOT NULL,
    table_name text NOT NULL,
    actor text NOT NULL,
    stated_actor text,
    summary json NOT NULL,
    evidence text NOT NULL,
    values_digest text NOT NULL,
    previous text NOT NULL,
    hash text NOT NULL
  )`,
  "CREATE INDEX ON prunewatch.ledger (backfill)",
  "CREATE UNIQUE INDEX once_for_a_backfill ON prunewatch.ledger (backfill, kind) WHERE kind <> 'signed_off'",

  `CREATE FUNCTION prunewatch.refuse_change() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE EXCEPTION 'The ledger is append-only: % is refused.', TG_OP; END $$`,
  `CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON prunewatch.ledger
    FOR EACH STATEMENT EXECUTE FUNCTION prunewatch.refuse_change()`,
  // Also under session_replication_role = replica, which turns ordinary triggers off.
  "ALTER TABLE prunewatch.ledger ENABLE ALWAYS TRIGGER append_only",

  "CREATE TABLE prunewatch.ledger_head (seq bigint NOT NULL, hash text NOT NULL)",
  "INSERT INTO prunewatch.ledger_head VALUES (0, repeat('0', 64))",

  "CREATE TABLE prunewatch_private.ledger_values (seq bigint PRIMARY KEY, body text NOT NULL)",

  `CREATE TABLE prunewatch.backfill_jobs (
    id text PRIMARY KEY,
    source text NOT NULL,
    table_name text NOT NULL,
    phase text NOT NULL CHECK (phase IN ('beginning', 'refused', 'open', 'ending', 'faulty', 'closed')),
    since timestamptz NOT NULL DEFAULT now(),
    declaration json NOT NULL,
    author json NOT NULL,
    ender json,
    attempts integer NOT NULL DEFAULT 0,
    progress text,
    fault json,
    recheck_at timestamptz NOT NULL DEFAULT now(),
    rechecked_snapshot text
  )`,
  "CREATE INDEX ON prunewatch.backfill_jobs (source, table_name) WHERE phase <> 'closed'",

  `CREATE TABLE prunewatch_private.backfill_work (
    id text PRIMARY KEY,
    predicate text,
    refusal text,
    baseline text,
    neighbours jsonb NOT NULL DEFAULT '[]'
  )`,

  `CREATE TABLE prunewatch_private.backfill_arrivals (
    id text NOT NULL REFERENCES prunewatch_private.backfill_work ON DELETE CASCADE,
    version text NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    file json NOT NULL,
    PRIMARY KEY (id, version)
  )`,

  `CREATE TABLE prunewatch.table_watches (
    source text NOT NULL,
    table_name text NOT NULL,
    holder text,
    held_until timestamptz NOT NULL DEFAULT 'epoch',
    due_at timestamptz DEFAULT now(),
    snapshot text,
    PRIMARY KEY (source, table_name)
  )`,

  `CREATE TABLE prunewatch.known_files (
    source text NOT NULL,
    table_name text NOT NULL,
    version text COLLATE "C" NOT NULL,
    path text NOT NULL,
    PRIMARY KEY (source, table_name, version)
  )`,

  `CREATE TABLE prunewatch.file_contents (
    source text NOT NULL,
    table_name text NOT NULL,
    key text COLLATE "C" NOT NULL,
    content json NOT NULL,
    PRIMARY KEY (source, table_name, key)
  )`,

  `CREATE VIEW prunewatch_views.backfills AS
  SELECT begun.backfill AS id, begun.source, begun.table_name,
    coalesce(ended.summary ->> 'verdict', CASE WHEN abandoned.seq IS NULL THEN 'open' ELSE 'abandoned' END) AS state,
    begun.actor AS author, begun.summary ->> 'reason' AS reason, begun.summary ->> 'where' AS predicate,
    (begun.summary ->> 'expect_unchanged')::boolean AS expect_unchanged,
    begun.summary ->> 'layout_version' AS layout_version,
    begun.at AS begun_at, coalesce(ended.at, abandoned.at) AS ended_at,
    coalesce(nullif(ended.summary ->> 'problems', ''), abandoned.summary ->> 'reason') AS problems,
    (ended.summary ->> 'partitions_changed')::bigint AS partitions_changed,
    (ended.summary ->> 'files_written')::bigint AS files_written,
    (ended.summary ->> 'files_appended')::bigint AS files_appended,
    (begun.summary ->> 'rows')::bigint AS rows_before, (ended.summary ->> 'rows')::bigint AS rows_after,
    (ended.summary ->> 'query_bytes_before')::bigint AS query_bytes_before,
    (ended.summary ->> 'query_bytes_after')::bigint AS query_bytes_after,
    (ended.summary ->> 'exposed_from')::timestamptz AS exposed_from,
    (coalesce(fixed.summary, ended.summary) ->> 'exposed_runs')::bigint AS exposed_runs,
    fixed.at AS fixed_at, fixed.summary ->> 'by_backfill' AS fixed_by,
    signed.at AS signed_off_at, signed.actor AS signed_off_by, signed.summary ->> 'exception' AS exception
  FROM prunewatch.ledger AS begun
  LEFT JOIN prunewatch.ledger AS ended ON (ended.backfill, ended.kind) = (begun.backfill, 'ended')
  LEFT JOIN prunewatch.ledger AS abandoned ON (abandoned.backfill, abandoned.kind) = (begun.backfill, 'abandoned')
  LEFT JOIN prunewatch.ledger AS fixed ON (fixed.backfill, fixed.kind) = (begun.backfill, 'fixed')
  LEFT JOIN LATERAL (
    SELECT at, actor, summary FROM prunewatch.ledger WHERE (backfill, kind) = (begun.backfill, 'signed_off') ORDER BY seq LIMIT 1
  ) AS signed ON true
  WHERE begun.kind = 'begun'`,

  `CREATE VIEW prunewatch_views.undeclared_changes AS
  SELECT seq AS entry, at AS noticed_at, source, table_name,
    (summary ->> 'rewritten')::bigint AS files_rewritten, (summary ->> 'removed')::bigint AS files_removed
  FROM prunewatch.ledger WHERE kind = 'undeclared'`,
];
