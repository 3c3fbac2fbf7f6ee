export const statements = [
  `CREATE TABLE prunewatch.incidents (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source text NOT NULL,
    engine text NOT NULL,
    subject text NOT NULL,
    table_name text NOT NULL,
    cause text NOT NULL,
    severity text NOT NULL CHECK (severity IN ('warning', 'page')),
    flawed_columns text[] NOT NULL,
    findings json NOT NULL DEFAULT '[]',
    audit_path text,
    first_seen_at timestamptz NOT NULL DEFAULT now(),
    last_seen_at timestamptz NOT NULL DEFAULT now(),
    revision bigint NOT NULL DEFAULT 0,
    acknowledged_at timestamptz,
    silenced_until timestamptz,
    recheck_at timestamptz NOT NULL DEFAULT now(),
    open_because text,
    resolved_at timestamptz,
    resolution text CHECK ((resolution IS NULL) = (resolved_at IS NULL)),
    impact json
  )`,
  "CREATE UNIQUE INDEX one_open_incident ON prunewatch.incidents (source, subject, cause) WHERE resolved_at IS NULL",

  `CREATE TABLE prunewatch.incident_events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    incident_id bigint NOT NULL REFERENCES prunewatch.incidents,
    at timestamptz NOT NULL DEFAULT now(),
    kind text NOT NULL CHECK (kind IN ('opened', 'escalated', 'acknowledged', 'silenced', 'unmuted', 'resolved')),
    actor text,
    note text
  )`,
  "CREATE INDEX ON prunewatch.incident_events (incident_id)",

  `CREATE TABLE prunewatch.incident_files (
    incident_id bigint NOT NULL REFERENCES prunewatch.incidents,
    key text COLLATE "C" NOT NULL,
    path text NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    gone_at timestamptz,
    audited boolean NOT NULL,
    findings json NOT NULL,
    PRIMARY KEY (incident_id, key)
  )`,

  `CREATE TABLE prunewatch.incident_samples (
    incident_id bigint NOT NULL REFERENCES prunewatch.incidents,
    sample_id bigint NOT NULL REFERENCES prunewatch.samples ON DELETE CASCADE,
    PRIMARY KEY (incident_id, sample_id)
  )`,
  "CREATE INDEX ON prunewatch.incident_samples (sample_id)",

  `CREATE TABLE prunewatch.incident_snapshots (
    incident_id bigint NOT NULL REFERENCES prunewatch.incidents,
    snapshot text NOT NULL,
    PRIMARY KEY (incident_id, snapshot)
  )`,
  "CREATE INDEX ON prunewatch.incident_snapshots (snapshot)",

  `CREATE TABLE prunewatch_private.incident_claims (
    incident_id bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    findings json NOT NULL,
    ranges json,
    PRIMARY KEY (incident_id, key),
    FOREIGN KEY (incident_id, key) REFERENCES prunewatch.incident_files
  )`,

  `CREATE TABLE prunewatch_private.failed_queries (
    incident_id bigint NOT NULL REFERENCES prunewatch.incidents,
    query_key text COLLATE "C" NOT NULL,
    query_hash text NOT NULL,
    sample_id bigint NOT NULL REFERENCES prunewatch.samples ON DELETE CASCADE,
    cleared_at timestamptz,
    PRIMARY KEY (incident_id, query_key)
  )`,
  "CREATE INDEX ON prunewatch_private.failed_queries (sample_id)",

  `CREATE TABLE prunewatch.layout_labels (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source text NOT NULL,
    table_name text NOT NULL,
    layout_version text NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    given_by text NOT NULL CHECK (given_by IN ('configuration', 'cli', 'backfill', 'commit'))
  )`,
  `CREATE UNIQUE INDEX one_label_for_a_commit ON prunewatch.layout_labels (source, table_name, layout_version, since)
    WHERE given_by = 'commit'`,
];
