import { COUNTED_SOURCE, tally } from "./tally.js";

const ofQueue = (sign: string): string =>
  `SELECT 'queued', coalesce(nullif(source, ''), '(none)'), '', ${sign}count(*) FROM changed GROUP BY 2`;

const OF_VERDICTS = `
  SELECT verdict, coalesce((
      SELECT ${COUNTED_SOURCE} FROM prunewatch.sampled_spans WHERE sample_id = changed.sample_id), '(none)'),
    coalesce(reason, cause, ''), count(*)
  FROM changed GROUP BY 1, 2, 3`;

export const statements = [
  `CREATE TABLE prunewatch.totals (
    name text NOT NULL,
    source text NOT NULL,
    detail text NOT NULL,
    slot integer NOT NULL,
    amount numeric NOT NULL,
    PRIMARY KEY (name, source, detail, slot)
  )`,

  `CREATE TABLE prunewatch.activity (
    name text NOT NULL,
    source text NOT NULL,
    period timestamptz NOT NULL,
    slot integer NOT NULL,
    amount bigint NOT NULL,
    last_at timestamptz NOT NULL,
    PRIMARY KEY (name, source, period, slot)
  )`,

  // Each open transaction adds to rows of its own, so that no writer waits for another's commit.
  `CREATE FUNCTION prunewatch.free_slot() RETURNS integer LANGUAGE plpgsql AS $$
  DECLARE slot integer := 0;
  BEGIN
    WHILE NOT pg_try_advisory_xact_lock(hashtext('prunewatch.totals'), slot) LOOP slot := slot + 1; END LOOP;
    RETURN slot;
  END $$`,

  ...tally("count_enqueued", "INSERT", "prunewatch.queue", ofQueue("+")),
  ...tally("count_dequeued", "DELETE", "prunewatch.queue", ofQueue("-")),
  ...tally("count_verdicts", "INSERT", "prunewatch.verdicts", OF_VERDICTS),

  "CREATE TABLE prunewatch.turns (job text PRIMARY KEY, taken_at timestamptz NOT NULL)",

  `CREATE TABLE prunewatch.trends (
    signal text NOT NULL,
    source text NOT NULL,
    table_name text NOT NULL,
    value double precision NOT NULL,
    found_at timestamptz NOT NULL DEFAULT now()
  )`,

  `CREATE TABLE prunewatch.alerts (
    key text PRIMARY KEY,
    alert text NOT NULL,
    source text NOT NULL,
    table_name text,
    since timestamptz NOT NULL DEFAULT now(),
    announced boolean NOT NULL DEFAULT false
  )`,

  `CREATE TABLE prunewatch.announced_incidents (
    incident_id bigint PRIMARY KEY REFERENCES prunewatch.incidents ON DELETE CASCADE,
    stage text NOT NULL
  )`,

  `CREATE TABLE prunewatch.outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL,
    notice json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    available_at timestamptz NOT NULL DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    holds_all boolean NOT NULL DEFAULT false,
    failure text,
    delivered_at timestamptz
  )`,
  "CREATE INDEX undelivered ON prunewatch.outbox (key, id) WHERE delivered_at IS NULL",

  `CREATE TABLE prunewatch.drills (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    actor text,
    caught boolean NOT NULL,
    engines json NOT NULL
  )`,

  // Steady: spans came in 10 of the 12 periods up to the last one, and did not also pause at that time of day
  // yesterday or a week ago.
  `CREATE VIEW prunewatch.traffic AS
  SELECT source, extract(epoch FROM now() - last.last_at) AS silence_seconds,
    (SELECT count(DISTINCT period) >= 10 FROM prunewatch.activity
      WHERE name = 'spans' AND source = known.source AND period > last.period - interval '1 hour')
    AND NOT EXISTS (
      SELECT FROM unnest(ARRAY[last.period - interval '24 hours', last.period - interval '168 hours']) AS earlier
      WHERE earlier >= (SELECT min(period) FROM prunewatch.activity WHERE name = 'spans' AND source = known.source)
        AND NOT EXISTS (
          SELECT FROM prunewatch.activity WHERE name = 'spans' AND source = known.source
            AND period BETWEEN earlier + interval '30 minutes' AND earlier + interval '1 hour')
    ) AS steady
  FROM (SELECT DISTINCT source FROM prunewatch.totals WHERE name = 'spans' AND source <> '(none)') AS known,
  LATERAL (
    SELECT period, last_at FROM prunewatch.activity WHERE name = 'spans' AND source = known.source
    ORDER BY period DESC, last_at DESC LIMIT 1) AS last
  WHERE last.last_at > now() - interval '7 days'`,

  // A table stays for a while after its incident, so that Prometheus sees the zero.
  `CREATE VIEW prunewatch.incident_counts AS
  SELECT source, CASE WHEN place <= 50 THEN table_name ELSE '(other)' END AS table_name,
    sum(paging) AS paging, sum(warning) AS warning, sum(muted) AS muted
  FROM (
    SELECT source, table_name, row_number() OVER (ORDER BY min(id)) AS place,
      count(*) FILTER (WHERE state = 'open' AND severity = 'page') AS paging,
      count(*) FILTER (WHERE state = 'open' AND severity = 'warning') AS warning,
      count(*) FILTER (WHERE state IN ('acknowledged', 'silenced')) AS muted
    FROM prunewatch_views.incidents WHERE resolved_at IS NULL OR resolved_at > now() - interval '15 minutes'
    GROUP BY 1, 2) AS tables
  GROUP BY 1, 2`,

  `CREATE VIEW prunewatch_views.signals AS
  SELECT signal, source, table_name, value::double precision FROM (
    SELECT signal, source, table_name, value FROM prunewatch.incident_counts,
    LATERAL (VALUES ('paging_incidents', paging), ('warning_incidents', warning), ('muted_incidents', muted))
      AS signals(signal, value)
    UNION ALL
    SELECT signal, source, NULL, value FROM prunewatch.traffic,
    LATERAL (VALUES ('silence_seconds', silence_seconds), ('traffic_steady', steady::integer)) AS signals(signal, value)
    UNION ALL
    SELECT signal, source, NULL, coalesce(value, 0)
    FROM (SELECT source, sum(amount) AS queued FROM prunewatch.totals WHERE name = 'queued' GROUP BY 1) AS queues,
    LATERAL (VALUES
      ('backlog_samples', queued),
      ('backlog_growth_samples', (
        SELECT sum(amount) FROM prunewatch.activity
        WHERE name = 'queued' AND source = queues.source AND period > now() - interval '30 minutes')),
      ('recently_shed_samples', (
        SELECT sum(amount) FROM prunewatch.activity
        WHERE name = 'shed' AND source = queues.source AND period > now() - interval '30 minutes')),
      ('backlog_age_seconds', (
        SELECT extract(epoch FROM now() - chosen_at) FROM prunewatch.samples WHERE id = (
          SELECT min(sample_id) FROM (VALUES (false), (true)) AS kinds(is_urgent), LATERAL (
            SELECT sample_id FROM prunewatch.queue
            WHERE source = CASE queues.source WHEN '(none)' THEN '' ELSE queues.source END AND urgent = is_urgent
            ORDER BY sample_id LIMIT 1) AS oldest)))) AS signals(signal, value)
    UNION ALL
    SELECT signal, source, table_name, value FROM prunewatch.trends
    UNION ALL
    SELECT 'drill_id', NULL, NULL, coalesce(max(id), 0) FROM prunewatch.drills
    WHERE caught AND at > now() - interval '5 minutes'
    UNION ALL
    SELECT 'undelivered_notice_age_seconds', NULL, NULL, coalesce(extract(epoch FROM now() - min(created_at)), 0)
    FROM prunewatch.outbox WHERE delivered_at IS NULL
    UNION ALL
    SELECT 'reconciler_absence_seconds', NULL, NULL, extract(epoch FROM now() - taken_at)
    FROM prunewatch.turns WHERE job = 'trends'
  ) AS signals`,

  // The absence of a reconciler is counted from here, until the first one takes its turn.
  "INSERT INTO prunewatch.turns VALUES ('trends', now() - interval '1 minute')",
];
