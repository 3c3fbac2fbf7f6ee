import { chosenShapes, chosenTotals, QUERY, queryOf, ROW_LIMIT, TABLE } from "./common.js";
import { EVIDENCE, FAULTY, SETTING, VERIFICATION, withComparison } from "./comparison.js";
import { column, type Dashboard, type Panel } from "./panel.js";

const REGRESSION = 0.2;
const CHARTED = 8;
const WASTEFUL_SHOWN = 15;

const NO_BYTES =
  "No query in this time range reports the bytes that it read. The client does, as prunewatch.bytes.opened.";
const NO_PAIR =
  "No query ran on two layout versions of a table in this time range, on one engine and cache policy. Widen the range, or name a new version with prunewatch label.";

const LAYOUT = column("layout_version", "Layout version", "text");
const BASELINE = column("baseline", "Baseline", "text");
const CHANGE = column("change", "Change", "change");
const ENGINE = [column("engine", "Engine", "text"), column("cache_policy", "Cache", "text")];
const BEFORE_AND_AFTER = [column("baseline_bytes", "Before", "bytes"), column("bytes", "After", "bytes")];
const RUNS = [column("baseline_runs", "Runs before", "count"), column("runs", "Runs after", "count")];

export const comparison: Panel = {
  id: "comparison",
  title: "Layout comparison",
  description:
    "Mean bytes for a query, over the shapes that ran on both versions with one engine and cache policy. Each shape has the same weight on both sides, so a shift in workload changes nothing.",
  empty: NO_PAIR,
  width: "full",
  display: {
    kind: "table",
    columns: [
      ...[
        TABLE,
        LAYOUT,
        CHANGE,
        VERIFICATION,
        BASELINE,
        column("baseline_verification", "Its verification", "state"),
        ...BEFORE_AND_AFTER,
      ],
      ...[column("shapes", "Shapes", "count"), ...RUNS, ...ENGINE],
    ],
  },
  sql: (scope) => `${withComparison(scope)}
    SELECT table_name, layout_version, bytes / nullif(baseline_bytes, 0) - 1 AS change, verification, baseline, baseline_verification,
      baseline_bytes, bytes, shapes, baseline_runs, runs, engine, cache_policy
    FROM compared ORDER BY ${SETTING}, first_at DESC LIMIT ${ROW_LIMIT}`,
};

/** The least value that at least this share of the runs do not exceed. */
const percentile = (counter: string, rank: number): string =>
  `min(value) FILTER (WHERE counter = '${counter}' AND 100 * below >= ${rank} * total) AS ${counter}_p${rank}`;

const PERCENTILES = [
  ...[50, 95, 99].map((rank) => percentile("bytes", rank)),
  ...[50, 95].map((rank) => percentile("groups", rank)),
];

const percentiles: Panel = {
  id: "percentiles",
  title: "Bytes and groups read",
  description:
    "Over all the queries that ran on each version, whatever their mix. An engine without row groups has bytes alone.",
  empty: NO_BYTES,
  width: "full",
  display: {
    kind: "table",
    columns: [
      ...[TABLE, LAYOUT, VERIFICATION, column("runs", "Runs", "count")],
      ...[50, 95, 99].map((rank) => column(`bytes_p${rank}`, `Bytes p${rank}`, "bytes")),
      ...[50, 95].map((rank) => column(`groups_p${rank}`, `Groups p${rank}`, "count")),
      ...[column("verified", "Verified", "share"), ...ENGINE],
    ],
  },
  sql: (scope) => `
    SELECT table_name, layout_version, verification, runs, bytes_p50, bytes_p95, bytes_p99, groups_p50, groups_p95,
      verified, engine, cache_policy
    FROM (
      SELECT ${SETTING}, layout_version, min(first_at) AS first_at, sum(runs) AS runs, ${EVIDENCE}
      FROM ${chosenTotals(scope)} GROUP BY ${SETTING}, layout_version) AS versions
    JOIN (
      SELECT ${SETTING}, layout_version, array_agg(counter) AS counters, array_agg(value) AS amounts, array_agg(runs) AS counts
      FROM prunewatch_views.histograms(${scope.range()}) WHERE ${scope.matches("source", "table_name")}
      GROUP BY ${SETTING}, layout_version) AS histograms USING (${SETTING}, layout_version),
    LATERAL (
      SELECT ${PERCENTILES.join(",\n        ")}
      FROM (
        SELECT counter, value, sum(count) OVER (same ORDER BY value) AS below, sum(count) OVER same AS total
        FROM unnest(counters, amounts, counts) AS buckets(counter, value, count)
        WINDOW same AS (PARTITION BY counter)) AS ranked) AS percentiles
    ORDER BY ${SETTING}, first_at DESC LIMIT ${ROW_LIMIT}`,
};

const SERIES = "table_name || ' / ' || layout_version";

export const bytesByVersion: Panel = {
  id: "bytes-by-version",
  title: "Mean bytes by layout version",
  description: `For the ${CHARTED} busiest versions, coloured by how far their answers are verified.`,
  empty: NO_BYTES,
  width: "half",
  display: { kind: "bars", unit: "bytes" },
  sql: (scope) => `
    SELECT ${SERIES}
        || CASE WHEN count(*) OVER (PARTITION BY table_name, layout_version) > 1
          THEN ' (' || concat_ws(', ', source, engine, cache_policy) || ')' ELSE '' END AS label,
      value, verification AS state
    FROM (
      SELECT ${SETTING}, layout_version, sum(bytes) / sum(runs) AS value, ${EVIDENCE}
      FROM ${chosenTotals(scope)} GROUP BY ${SETTING}, layout_version HAVING sum(runs) > 0
      ORDER BY sum(runs) DESC, layout_version LIMIT ${CHARTED}) AS busiest
    ORDER BY table_name, value DESC, label`,
};

export const bytesOverTime: Panel = {
  id: "bytes-over-time",
  title: "Mean bytes over time",
  description: "A drop is a gain only if the comparison shows it, and shows it verified.",
  empty: NO_BYTES,
  width: "half",
  display: { kind: "timeline", unit: "bytes", style: "lines" },
  sql: (scope) => `
    WITH points AS (
      SELECT ${scope.bucket("time")} AS time, ${SERIES} AS series, sum(runs) AS runs, sum(bytes) / sum(runs) AS value
      FROM ${chosenTotals(scope, true)} AND runs > 0 GROUP BY 1, table_name, layout_version)
    SELECT time, series, value FROM points
    WHERE series IN (SELECT series FROM points GROUP BY series ORDER BY sum(runs) DESC, series LIMIT ${CHARTED})
    ORDER BY time, series`,
};

const regressions: Panel = {
  id: "regressions",
  title: "Regressions",
  description: `Query shapes that read over ${100 * REGRESSION}% more than on a baseline that is not faulty, by the extra bytes in all.`,
  empty: "No query shape reads markedly more than it did on its baseline.",
  width: "full",
  display: { kind: "table", columns: [QUERY, TABLE, LAYOUT, CHANGE, BASELINE, ...BEFORE_AND_AFTER, ...RUNS] },
  sql: (scope) => `${withComparison(scope)}
    SELECT ${queryOf("shared")}, query_hash, table_name, layout_version, bytes / nullif(baseline_bytes, 0) - 1 AS change,
      baseline, baseline_bytes, bytes, baseline_runs, runs
    FROM shared WHERE bytes > baseline_bytes * ${1 + REGRESSION}
      AND (baseline_verification NOT IN ${FAULTY} OR ${scope.baseline()} <> '')
    ORDER BY (bytes - baseline_bytes) * runs DESC, query_hash LIMIT ${ROW_LIMIT}`,
};

const waste: Panel = {
  id: "waste",
  title: "Queries that waste most",
  description:
    "Waste is the bytes read, times the share of scanned rows that the first filter then dropped. Where the rows were not counted, a query ranks by its bytes.",
  empty: NO_BYTES,
  width: "full",
  display: {
    kind: "table",
    columns: [
      ...[QUERY, TABLE, LAYOUT, column("wasted", "Wasted", "bytes"), column("bytes", "Read", "bytes")],
      ...[
        column("kept", "Rows kept", "share"),
        column("groups", "Groups read", "share"),
        column("runs", "Runs", "count"),
      ],
    ],
  },
  sql: (scope) => `
    SELECT ${queryOf("shapes")}, query_hash, table_name, layout_version, wasted, bytes, kept, groups, runs FROM (
      SELECT query_hash, table_name, layout_version, sum(wasted_bytes) AS wasted, sum(bytes) AS bytes,
        sum(rows_kept) / sum(rows_scanned) AS kept, sum(groups_read) / sum(groups_considered) AS groups,
        sum(runs) AS runs, sum(unfiltered) = sum(runs) AS unfiltered
      FROM ${chosenShapes(scope)} AND runs > 0
      GROUP BY source, table_name, layout_version, query_hash) AS shapes
    ORDER BY unfiltered, coalesce(wasted, bytes) DESC, query_hash, layout_version LIMIT ${WASTEFUL_SHOWN}`,
};

export const LAYOUTS: Dashboard = {
  id: "layouts",
  title: "Layouts",
  path: "/layouts",
  description: "What each arrangement of a table costs to read, and whether its savings are real.",
  range: "7d",
  compares: true,
  panels: [comparison, bytesByVersion, bytesOverTime, percentiles, regressions, waste],
};
