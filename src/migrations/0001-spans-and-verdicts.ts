/** All that can hold personal data is in `prunewatch_private`, so that a reader can be granted the rest. */
export const statements = [
  "CREATE SCHEMA prunewatch_private",

  `CREATE TABLE prunewatch.queries (
    query_hash text PRIMARY KEY,
    normalised_text text NOT NULL
  )`,

  `CREATE TABLE prunewatch.spans (
    trace_id text COLLATE "C" NOT NULL,
    span_id text COLLATE "C" NOT NULL,
    parent_span_id text,
    started_at timestamptz NOT NULL,
    duration_ms double precision,
    failed boolean NOT NULL,
    service text,
    system text,
    namespace text,
    source text,
    table_name text,
    query_hash text NOT NULL,
    snapshot text,
    layout_version text,
    partitions_considered bigint,
    partitions_read bigint,
    groups_considered bigint,
    groups_read bigint,
    bytes_opened bigint,
    columns text[],
    columns_used text[],
    rows_scanned bigint,
    rows_surviving bigint[],
    rows_returned bigint,
    checksum text,
    order_checksum text,
    engine_version text,
    cache_policy text,
    obstacle_reason text,
    obstacle_detail text,
    PRIMARY KEY (started_at, trace_id, span_id)
  ) PARTITION BY RANGE (started_at)`,

  // CREATE TABLE ... PARTITION OF would wait for every reader of the spans, and ingest behind it. ATTACH waits for none.
  `CREATE FUNCTION prunewatch.add_partition(moment timestamptz) RETURNS void LANGUAGE plpgsql SET timezone = 'UTC' AS $$
  DECLARE
    day timestamptz := date_trunc('day', moment);
    name text := to_char(day, '"prunewatch.spans_"YYYYMMDD');
  BEGIN
    IF to_regclass(name) IS NOT NULL THEN RETURN; END IF;
    LOCK ONLY prunewatch.spans IN SHARE UPDATE EXCLUSIVE MODE;
    IF to_regclass(name) IS NOT NULL THEN RETURN; END IF;
    EXECUTE format('CREATE TABLE %s (LIKE prunewatch.spans)', name);
    EXECUTE format('ALTER TABLE prunewatch.spans ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%L)',
      name, day, day + interval '1 day');
  END $$`,

  `CREATE TABLE prunewatch.restamped (
    trace_id text COLLATE "C" NOT NULL,
    span_id text COLLATE "C" NOT NULL,
    started_at timestamptz NOT NULL,
    PRIMARY KEY (trace_id, span_id)
  )`,
  "CREATE INDEX ON prunewatch.restamped (started_at)",

  `CREATE TABLE prunewatch.firsts (
    key text PRIMARY KEY,
    seen_at timestamptz NOT NULL
  )`,

  `CREATE TABLE prunewatch.samples (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    trace_id text COLLATE "C" NOT NULL,
    span_id text COLLATE "C" NOT NULL,
    started_at timestamptz NOT NULL,
    chosen_by text NOT NULL CHECK (chosen_by IN ('first', 'rate', 'incident')),
    chosen_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (started_at, trace_id, span_id)
  )`,

  // A sample has a copy of its span, which an incident or a backfill may need after the day has been dropped.
  `CREATE TABLE prunewatch.sampled_spans (
    sample_id bigint PRIMARY KEY REFERENCES prunewatch.samples ON DELETE CASCADE,
    LIKE prunewatch.spans
  )`,
  "CREATE INDEX ON prunewatch.sampled_spans (query_hash, started_at)",
  // A plan of its own knows the bounds, and so locks only the partitions between them.
  `CREATE FUNCTION prunewatch.copy_sampled_spans() RETURNS trigger LANGUAGE plpgsql
  SET plan_cache_mode = force_custom_plan SET enable_seqscan = off SET jit = off AS $$
  DECLARE first timestamptz; last timestamptz;
  BEGIN
    SELECT min(started_at), max(started_at) INTO first, last FROM added;
    INSERT INTO prunewatch.sampled_spans SELECT id, span.* FROM added, LATERAL (
      SELECT * FROM prunewatch.spans WHERE started_at BETWEEN first AND last
        AND (started_at, trace_id, span_id) = (added.started_at, added.trace_id, added.span_id) LIMIT 1) AS span;
    RETURN NULL;
  END $$`,
  `CREATE TRIGGER copy_sampled_spans AFTER INSERT ON prunewatch.samples REFERENCING NEW TABLE AS added
  FOR EACH STATEMENT EXECUTE FUNCTION prunewatch.copy_sampled_spans()`,

  `CREATE TABLE prunewatch.queue (
    sample_id bigint PRIMARY KEY REFERENCES prunewatch.samples ON DELETE CASCADE,
    source text NOT NULL,
    available_at timestamptz NOT NULL DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    urgent boolean NOT NULL DEFAULT false
  )`,
  `CREATE FUNCTION prunewatch.mark_urgent() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    NEW.urgent := EXISTS (SELECT FROM prunewatch.samples WHERE id = NEW.sample_id AND chosen_by <> 'rate');
    RETURN NEW;
  END $$`,
  "CREATE TRIGGER mark_urgent BEFORE INSERT ON prunewatch.queue FOR EACH ROW EXECUTE FUNCTION prunewatch.mark_urgent()",
  // Reruns take from the end of this order, and shedding from its start.
  "CREATE INDEX queue_in_order ON prunewatch.queue (source, urgent, sample_id)",

  `CREATE TABLE prunewatch.verdicts (
    sample_id bigint PRIMARY KEY REFERENCES prunewatch.samples ON DELETE CASCADE,
    decided_at timestamptz NOT NULL DEFAULT now(),
    verdict text NOT NULL CHECK (verdict IN ('match', 'mismatch', 'inconclusive')),
    basis text CHECK ((basis IS NULL) = (verdict = 'inconclusive')),
    reason text CHECK ((reason IS NOT NULL) = (verdict = 'inconclusive')),
    cause text CHECK ((cause IS NOT NULL) = (verdict = 'mismatch')),
    detail text NOT NULL,
    tolerance boolean NOT NULL,
    snapshot text,
    engine_version text,
    settings json NOT NULL,
    pruned json,
    reference json,
    findings json NOT NULL DEFAULT '[]'
  )`,
  "CREATE INDEX inconclusive_verdicts ON prunewatch.verdicts (reason, decided_at) WHERE reason IS NOT NULL",
  "CREATE INDEX mismatches ON prunewatch.verdicts (sample_id) WHERE verdict = 'mismatch'",
  "CREATE INDEX verdicts_by_time ON prunewatch.verdicts (decided_at)",

  `CREATE TABLE prunewatch_private.replays (
    sample_id bigint PRIMARY KEY REFERENCES prunewatch.samples ON DELETE CASCADE,
    replay text NOT NULL
  )`,

  `CREATE TABLE prunewatch_private.evidence (
    sample_id bigint PRIMARY KEY REFERENCES prunewatch.samples ON DELETE CASCADE,
    missing_rows json NOT NULL,
    extra_rows json NOT NULL,
    engine_message text,
    findings json NOT NULL DEFAULT '[]',
    hazards json NOT NULL DEFAULT '[]'
  )`,
];
