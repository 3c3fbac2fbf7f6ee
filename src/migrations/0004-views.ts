const SOURCE = "coalesce(span.source, '(none)') AS source";
const TABLE = "coalesce(table_name, '(unknown)') AS table_name";
const LAYOUT = "coalesce(layout_version, '(unlabelled)') AS layout_version";

/** All that dashboards read. No view may show a literal or a value from the data. docs/views.md describes them. */
export const statements = [
  "CREATE SCHEMA prunewatch_views",

  `CREATE VIEW prunewatch_views.spans AS
  SELECT trace_id, span_id, started_at, duration_ms, failed, service,
    ${SOURCE}, ${TABLE}, query_hash, ${LAYOUT},
    coalesce(system, '(unknown)') || coalesce(' ' || engine_version, '') AS engine,
    coalesce(cache_policy, '(unknown)') AS cache_policy,
    snapshot, partitions_considered, partitions_read, groups_considered, groups_read, bytes_opened, rows_scanned,
    rows_surviving[1] AS rows_kept,
    rows_returned, verdict, inconclusive_reason, exposed_to,
    CASE WHEN known IN ('rerun', 'metadata_sound', 'exposed') THEN known ELSE 'unchecked' END AS coverage,
    CASE WHEN known NOT IN ('rerun', 'metadata_sound', 'exposed') THEN known END AS unchecked_reason
  FROM (
    SELECT span.*, verdict.verdict, verdict.reason AS inconclusive_reason, CASE
      WHEN verdict.verdict <> 'inconclusive' AND verdict.snapshot = span.snapshot
        AND verdict.engine_version = span.engine_version THEN 'rerun'
      WHEN prunewatch.touches(span.columns_used, snapshot.flawed_columns) THEN 'exposed'
      WHEN span.obstacle_reason = 'no_source' THEN 'no_source'
      WHEN verdict.reason = 'shed' AND snapshot.state IS DISTINCT FROM 'pending' THEN 'shed'
      WHEN snapshot.state IS NULL THEN 'no_snapshot'
      WHEN snapshot.state = 'pending' THEN 'audit_pending'
      WHEN snapshot.state = 'gone' THEN 'snapshot_gone'
      WHEN snapshot.state = 'refused' THEN 'outside_source'
      WHEN prunewatch.touches(span.columns_used, snapshot.unchecked_columns) THEN 'audit_incomplete'
      ELSE 'metadata_sound'
    END AS known,
    CASE WHEN cardinality(snapshot.flawed_columns) > 0 THEN ARRAY(
      SELECT incident.id FROM prunewatch.incident_snapshots AS held JOIN prunewatch.incidents AS incident ON id = incident_id
      WHERE (incident.source, held.snapshot) = (span.source, span.snapshot)
        AND prunewatch.touches(span.columns_used, incident.flawed_columns)
        AND NOT EXISTS (SELECT FROM prunewatch.incident_samples WHERE (incident_id, sample_id) = (incident.id, sample.id))
      ORDER BY 1) ELSE '{}' END AS exposed_to
    FROM prunewatch.spans AS span
    LEFT JOIN prunewatch.samples AS sample USING (started_at, trace_id, span_id)
    LEFT JOIN prunewatch.verdicts AS verdict ON verdict.sample_id = sample.id
    LEFT JOIN prunewatch.snapshots AS snapshot ON (snapshot.source, snapshot.snapshot) = (span.source, span.snapshot)
  ) AS span`,

  "CREATE VIEW prunewatch_views.queries AS SELECT query_hash, normalised_text AS query FROM prunewatch.queries",

  `CREATE VIEW prunewatch_views.verdicts AS
  SELECT sample_id, decided_at, started_at, trace_id, service, ${SOURCE}, ${TABLE}, query_hash, ${LAYOUT},
    verdict, basis, reason, cause, detail,
    (SELECT min(incident_id) FROM prunewatch.incident_samples AS held WHERE held.sample_id = span.sample_id) AS incident
  FROM prunewatch.verdicts JOIN prunewatch.sampled_spans AS span USING (sample_id)`,

  `CREATE VIEW prunewatch_views.backlog AS
  SELECT sample_id, chosen_at, attempts, ${SOURCE}, ${TABLE}, query_hash
  FROM prunewatch.queue
  LEFT JOIN prunewatch.sampled_spans AS span USING (sample_id)
  LEFT JOIN prunewatch.samples ON id = sample_id`,

  `CREATE VIEW prunewatch_views.audits AS
  SELECT source, surveyed_at, waiting, array_to_string(problems, '; ') AS problems,
    (SELECT count(*) FROM prunewatch.file_audits AS audit
      WHERE audit.source = auditors.source AND current AND data_path IS NULL) AS files
  FROM prunewatch.auditors`,

  `CREATE VIEW prunewatch_views.incidents AS
  SELECT id, source, table_name, cause, severity,
    CASE
      WHEN resolved_at IS NOT NULL THEN 'resolved'
      WHEN silenced_until > now() THEN 'silenced'
      WHEN acknowledged_at IS NOT NULL THEN 'acknowledged'
      ELSE 'open'
    END AS state,
    first_seen_at, last_seen_at,
    coalesce((impact ->> 'mismatches')::bigint, (SELECT count(*) FROM prunewatch.incident_samples WHERE incident_id = id))
      AS mismatches,
    (SELECT count(DISTINCT path) FROM prunewatch.incident_files WHERE incident_id = id) AS files,
    silenced_until, open_because, resolved_at, resolution
  FROM prunewatch.incidents`,

  `CREATE VIEW prunewatch_views.layout_labels AS
  SELECT source, table_name, layout_version, since, given_by FROM prunewatch.layout_labels`,
];
