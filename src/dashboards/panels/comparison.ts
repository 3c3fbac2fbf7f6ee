import { chosen, IS_VERIFIED } from "./common.js";
import { column, type Scope } from "./panel.js";

/** Byte counts can be compared only where all of these are equal. */
export const SETTING = "source, table_name, engine, cache_policy";

/** A failed query stopped early, so what it read says nothing about the layout. */
export const IS_MEASURED = "NOT failed AND bytes_opened IS NOT NULL";

/** Aggregates over spans, from which `verification` follows. */
export const EVIDENCE = `count(*) AS seen,
      count(*) FILTER (WHERE verdict = 'mismatch') AS wrong,
      count(*) FILTER (WHERE coverage = 'exposed') AS exposed,
      count(*) FILTER (WHERE verdict = 'match') AS matched,
      count(*) FILTER (WHERE ${IS_VERIFIED}) AS verified`;

export const VERIFICATION_STATE = `CASE
      WHEN wrong > 0 THEN 'wrong answers' WHEN exposed > 0 THEN 'exposed' WHEN verified = seen THEN 'verified'
      WHEN verified + matched > 0 THEN 'partly verified' ELSE 'unverified'
    END AS verification`;

export const VERIFICATION = column("verification", "Verification", "state");

/**
 * A WITH clause. `versions` has each layout version of a setting with its baseline, which by default is the last one
 * before it that shares a shape with it and is not known to be faulty: a fix must not look like a regression.
 * `shared` has each query shape that ran on both, and `compared` their totals with each shape given one weight on both sides.
 */
export const withComparison = (scope: Scope): string => `
  WITH shapes AS (
    SELECT ${SETTING}, layout_version, query_hash, min(started_at) AS first_at, ${EVIDENCE},
      count(*) FILTER (WHERE ${IS_MEASURED}) AS runs,
      avg(bytes_opened::float8) FILTER (WHERE ${IS_MEASURED}) AS bytes
    FROM ${chosen("spans", scope)} GROUP BY ${SETTING}, layout_version, query_hash
  ), totals AS (
    SELECT ${SETTING}, layout_version, min(first_at) AS first_at, array_agg(query_hash) FILTER (WHERE runs > 0) AS hashes,
      sum(seen) AS seen, sum(wrong) AS wrong, sum(exposed) AS exposed, sum(matched) AS matched, sum(verified) AS verified
    FROM shapes GROUP BY ${SETTING}, layout_version HAVING sum(runs) > 0
  ), states AS (
    SELECT ${SETTING}, layout_version, first_at, hashes, wrong + exposed > 0 AS faulty,
      verified / seen::float8 AS verified, ${VERIFICATION_STATE}
    FROM totals
  ), versions AS (
    SELECT DISTINCT ON (${SETTING}, version.layout_version) ${SETTING}, version.layout_version, version.first_at,
      version.verification, version.verified, other.layout_version AS baseline
    FROM states AS version JOIN states AS other USING (${SETTING})
    WHERE version.layout_version <> other.layout_version AND version.hashes && other.hashes
      AND CASE ${scope.baseline()} WHEN '' THEN other.first_at < version.first_at ELSE other.layout_version = ${scope.baseline()} END
    ORDER BY ${SETTING}, version.layout_version, other.faulty, other.first_at DESC
  ), shared AS (
    SELECT versions.*, query_hash, shapes.runs, shapes.bytes, baseline_runs, baseline_bytes, shapes.runs + baseline_runs AS weight
    FROM versions JOIN shapes USING (${SETTING}, layout_version)
    JOIN (SELECT ${SETTING}, query_hash, layout_version AS baseline, runs AS baseline_runs, bytes AS baseline_bytes FROM shapes)
      AS earlier USING (${SETTING}, baseline, query_hash)
    WHERE shapes.runs > 0 AND baseline_runs > 0
  ), compared AS (
    SELECT ${SETTING}, layout_version, baseline, first_at, verification, verified, count(*) AS shapes,
      sum(runs) AS runs, sum(baseline_runs) AS baseline_runs,
      sum(weight * bytes) / sum(weight) AS bytes, sum(weight * baseline_bytes) / sum(weight) AS baseline_bytes
    FROM shared GROUP BY ${SETTING}, layout_version, baseline, first_at, verification, verified
  )`;
