import { chosenShapes } from "./common.js";
import { column, type Scope } from "./panel.js";

/** Byte counts can be compared only where all of these are equal. */
export const SETTING = "source, table_name, engine, cache_policy";

/** Where answers are wrong for some other reason, sound metadata vouches for nothing. */
const UNEXPLAINED =
  "SELECT source, table_name FROM prunewatch_views.incidents WHERE resolved_at IS NULL AND cause <> 'metadata'";

export const FAULTY = "('wrong answers', 'exposed')";

/** Aggregates over totals: the share that is `verified`, and the state of `verification`. */
export const EVIDENCE = `sum(verified) / sum(spans)::float8 AS verified,
      CASE
        WHEN sum(mismatches) > 0 THEN 'wrong answers' WHEN bool_or(coverage = 'exposed') THEN 'exposed'
        WHEN sum(verified) = sum(spans) AND (bool_and(coverage = 'rerun') OR (source, table_name) NOT IN (${UNEXPLAINED}))
          THEN 'verified'
        WHEN sum(verified) > 0 THEN 'partly verified' WHEN sum(matches) > 0 THEN 'samples match'
        ELSE 'unverified'
      END AS verification`;

export const VERIFICATION = column("verification", "Verification", "state");

/**
 * A WITH clause. `versions` has each layout version of a setting with its baseline, which by default is the last one
 * before it that shares a shape with it, and if possible a sound one. Versions are as old as their first span ever, so
 * that two which overlap keep their order in any range.
 * `shared` has each query shape that ran on both, and `compared` their totals with each shape given one weight on both sides.
 */
export const withComparison = (scope: Scope): string => `
  WITH chosen AS (
    SELECT * FROM ${chosenShapes(scope)}
  ), shapes AS (
    SELECT ${SETTING}, layout_version, query_hash, sum(runs) AS runs, sum(bytes) / sum(runs) AS bytes
    FROM chosen GROUP BY ${SETTING}, layout_version, query_hash HAVING sum(runs) > 0
  ), states AS (
    SELECT * FROM (
      SELECT ${SETTING}, layout_version, ${EVIDENCE}
      FROM chosen GROUP BY ${SETTING}, layout_version) AS evidence
    JOIN (SELECT ${SETTING}, layout_version, array_agg(query_hash) AS hashes FROM shapes GROUP BY ${SETTING}, layout_version)
      AS hashes USING (${SETTING}, layout_version)
    JOIN (
      SELECT source, table_name, layout_version, min(first_at) AS first_at
      FROM prunewatch_views.totals('epoch', '3000-01-01') GROUP BY source, table_name, layout_version)
      AS ages USING (source, table_name, layout_version)
  ), versions AS (
    SELECT DISTINCT ON (${SETTING}, version.layout_version) ${SETTING}, version.layout_version, version.first_at,
      version.verification, version.verified, other.layout_version AS baseline, other.verification AS baseline_verification
    FROM states AS version JOIN states AS other USING (${SETTING})
    WHERE version.layout_version <> other.layout_version AND version.hashes && other.hashes
      AND CASE ${scope.baseline()} WHEN '' THEN other.first_at < version.first_at ELSE other.layout_version = ${scope.baseline()} END
    ORDER BY ${SETTING}, version.layout_version, other.verification IN ${FAULTY}, other.first_at DESC
  ), shared AS (
    SELECT versions.*, query_hash, shapes.runs, shapes.bytes, baseline_runs, baseline_bytes, shapes.runs + baseline_runs AS weight
    FROM versions JOIN shapes USING (${SETTING}, layout_version)
    JOIN (SELECT ${SETTING}, query_hash, layout_version AS baseline, runs AS baseline_runs, bytes AS baseline_bytes FROM shapes)
      AS earlier USING (${SETTING}, baseline, query_hash)
  ), compared AS (
    SELECT ${SETTING}, layout_version, baseline, baseline_verification, first_at, verification, verified, count(*) AS shapes,
      sum(runs) AS runs, sum(baseline_runs) AS baseline_runs,
      sum(weight * bytes) / sum(weight) AS bytes, sum(weight * baseline_bytes) / sum(weight) AS baseline_bytes
    FROM shared GROUP BY ${SETTING}, layout_version, baseline, baseline_verification, first_at, verification, verified
  )`;
