export const statements = [
  `CREATE TABLE prunewatch.auditors (
    source text PRIMARY KEY,
    holder text NOT NULL,
    held_until timestamptz NOT NULL,
    surveyed_at timestamptz,
    waiting integer NOT NULL DEFAULT 0,
    problems text[] NOT NULL DEFAULT '{}'
  )`,

  `CREATE TABLE prunewatch.file_audits (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source text NOT NULL,
    key text COLLATE "C" NOT NULL,
    table_name text,
    path text NOT NULL,
    data_path text,
    audited_at timestamptz NOT NULL DEFAULT now(),
    current boolean NOT NULL DEFAULT true,
    changed_at timestamptz NOT NULL DEFAULT now(),
    verdict text NOT NULL CHECK (verdict IN ('sound', 'unsound', 'incomplete')),
    findings integer NOT NULL,
    hazards integer NOT NULL,
    unchecked json NOT NULL,
    flawed_columns text[] NOT NULL,
    unchecked_columns text[] NOT NULL,
    UNIQUE (source, key)
  )`,
  "CREATE INDEX flawed_files ON prunewatch.file_audits (source) WHERE current AND findings > 0",

  `CREATE TABLE prunewatch.findings (
    audit_id bigint NOT NULL REFERENCES prunewatch.file_audits ON DELETE CASCADE,
    number integer NOT NULL,
    hazard text,
    row_group integer,
    column_name text,
    kind text NOT NULL,
    field text NOT NULL,
    message text NOT NULL,
    "row" bigint,
    page integer,
    created_by text,
    PRIMARY KEY (audit_id, number)
  )`,

  `CREATE TABLE prunewatch_private.finding_values (
    audit_id bigint NOT NULL,
    number integer NOT NULL,
    finding json NOT NULL,
    PRIMARY KEY (audit_id, number),
    FOREIGN KEY (audit_id, number) REFERENCES prunewatch.findings ON DELETE CASCADE
  )`,

  `CREATE TABLE prunewatch.snapshots (
    source text NOT NULL,
    snapshot text NOT NULL,
    first_seen_at timestamptz NOT NULL DEFAULT now(),
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'audited', 'gone', 'refused')),
    flawed_columns text[] NOT NULL DEFAULT '{}',
    unchecked_columns text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (source, snapshot)
  )`,

  `CREATE TABLE prunewatch_private.snapshot_paths (
    source text NOT NULL,
    snapshot text NOT NULL,
    paths text[] NOT NULL,
    PRIMARY KEY (source, snapshot)
  )`,

  // '*' on either side stands for any column. A span that does not say which columns it used may have used any.
  `CREATE FUNCTION prunewatch.touches(used text[], affected text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN cardinality(affected) > 0 AND (used IS NULL OR used && affected OR '*' = ANY (used) OR '*' = ANY (affected))`,
];
