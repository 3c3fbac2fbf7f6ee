import { UNCHECKED_REASONS } from "../../core/coverage.js";
import { quoteString } from "../../core/sql/quote.js";
import { chosenTotals, chosenVerdicts, ROW_LIMIT, TABLE } from "./common.js";
import { column, type Dashboard, type Panel } from "./panel.js";

const NO_SPANS =
  "No query was recorded in this time range. Widen it, or point an application's client at this service.";

const summary: Panel = {
  id: "summary",
  title: "At a glance",
  description:
    "Incidents and the backlog are as of now. A query is verified if the very data that it read gave a match, or had sound metadata.",
  empty: NO_SPANS,
  width: "full",
  display: {
    kind: "stats",
    columns: [
      column("incidents", "Open incidents", "count", { alarms: true }),
      column("mismatches", "Wrong answers", "count", { alarms: true }),
      column("queries", "Queries recorded", "count"),
      column("verified", "Verified", "share"),
      column("backlog", "Reruns waiting", "count"),
    ],
  },
  sql: (scope) => `
    SELECT
      (SELECT count(*) FROM prunewatch_views.incidents
        WHERE resolved_at IS NULL AND ${scope.matches("source", "table_name")}) AS incidents,
      coalesce(sum(mismatches), 0) AS mismatches,
      coalesce(sum(spans), 0) AS queries,
      sum(verified) / sum(spans)::float8 AS verified,
      (SELECT count(*) FROM prunewatch_views.backlog WHERE ${scope.matches("source", "table_name")}) AS backlog
    FROM ${chosenTotals(scope)}`,
};

const INCIDENT = column("id", "Incident", "text", { link: { path: "/incidents/", key: "id" } });

const openIncidents: Panel = {
  id: "open-incidents",
  title: "Open incidents",
  description: "A page is a wrong answer. A warning is false metadata that no query is known to have hit.",
  empty: "No incident is open. Coverage, below, tells how much that is worth.",
  width: "full",
  display: {
    kind: "table",
    columns: [
      INCIDENT,
      column("severity", "Severity", "state"),
      TABLE,
      column("source", "Source", "text"),
      column("cause", "Cause", "text"),
      column("mismatches", "Mismatches", "count"),
      column("files", "Files", "count"),
      column("state", "State", "state"),
      column("last_seen_at", "Last seen", "time"),
    ],
  },
  sql: ({ matches }) => `
    SELECT id, severity, table_name, source, cause, mismatches, files, state, last_seen_at
    FROM prunewatch_views.incidents WHERE resolved_at IS NULL AND ${matches("source", "table_name")}
    ORDER BY severity, last_seen_at DESC LIMIT ${ROW_LIMIT}`,
};

const resolvedIncidents: Panel = {
  id: "resolved-incidents",
  title: "Resolved incidents",
  description: "Each with the evidence of its fix.",
  empty: "No incident was resolved in this time range.",
  width: "full",
  display: {
    kind: "table",
    columns: [
      INCIDENT,
      TABLE,
      column("mismatches", "Mismatches", "count"),
      column("open_for", "Open for", "seconds"),
      column("resolved_at", "Resolved", "time"),
      column("resolution", "Evidence", "text"),
    ],
  },
  sql: ({ during, matches }) => `
    SELECT id, table_name, mismatches, date_part('epoch', resolved_at - first_seen_at) AS open_for, resolved_at, resolution
    FROM prunewatch_views.incidents WHERE ${during("resolved_at")} AND ${matches("source", "table_name")}
    ORDER BY resolved_at DESC LIMIT ${ROW_LIMIT}`,
};

export const verdictsOverTime: Panel = {
  id: "verdicts",
  title: "Verdicts over time",
  description: "Sampled queries, run again with pruning off, by when they first ran.",
  empty: "No query of this time range has been rerun. Run prunewatch doctor to see whether spans can be replayed.",
  width: "half",
  display: { kind: "timeline", unit: "count", style: "bars" },
  sql: (scope) => `
    SELECT time, series, value FROM (
      SELECT ${scope.bucket("time")} AS time, sum(matches) AS matches, sum(mismatches) AS mismatches, sum(inconclusive) AS inconclusive
      FROM ${chosenTotals(scope, true)} GROUP BY 1) AS totals,
    LATERAL (VALUES ('match', matches), ('mismatch', mismatches), ('inconclusive', inconclusive)) AS verdicts(series, value)
    WHERE value > 0 ORDER BY 1, 2`,
};

export const coverage: Panel = {
  id: "coverage",
  title: "Coverage",
  description: "What is known of each recorded query. An exposed one used a column with false or hazardous metadata.",
  empty: NO_SPANS,
  width: "half",
  display: { kind: "bars", unit: "count" },
  sql: (scope) => `
    WITH counted AS (SELECT coverage AS state, sum(spans) AS value FROM ${chosenTotals(scope)} GROUP BY 1)
    SELECT state AS label, coalesce(value, 0) AS value, state
    FROM unnest(ARRAY['rerun', 'metadata_sound', 'exposed', 'unchecked']) WITH ORDINALITY AS states(state, place)
    LEFT JOIN counted USING (state) WHERE EXISTS (SELECT FROM counted) ORDER BY place`,
};

const MEANINGS = Object.entries(UNCHECKED_REASONS).map((pair) => `(${pair.map(quoteString).join(", ")})`);

const unchecked: Panel = {
  id: "unchecked",
  title: "Why queries are unchecked",
  description: "Neither a rerun nor the audit speaks for these.",
  empty: "No query in this time range is unchecked.",
  width: "half",
  display: {
    kind: "table",
    columns: [
      column("reason", "Reason", "text"),
      column("queries", "Queries", "count"),
      column("meaning", "Means", "text"),
    ],
  },
  sql: (scope) => `
    SELECT reason, queries, meaning
    FROM (SELECT unchecked_reason AS reason, sum(spans) AS queries FROM ${chosenTotals(scope)} GROUP BY 1) AS counted
    LEFT JOIN (VALUES ${MEANINGS.join(", ")}) AS meanings(reason, meaning) USING (reason)
    WHERE reason IS NOT NULL ORDER BY queries DESC, reason`,
};

const DETAILS_COMPARED = 200;

const inconclusive: Panel = {
  id: "inconclusive",
  title: "Why reruns were inconclusive",
  description: "These are neither passes nor faults.",
  empty: "No rerun in this time range was inconclusive.",
  width: "half",
  display: {
    kind: "table",
    columns: [
      column("reason", "Reason", "text"),
      column("reruns", "Reruns", "count"),
      column("detail", "Most often", "text"),
    ],
  },
  sql: (scope) => `
    SELECT reason, reruns, (
      SELECT mode() WITHIN GROUP (ORDER BY detail) FROM (
        SELECT detail FROM ${chosenVerdicts(scope)} AND reason = counted.reason
        ORDER BY decided_at DESC LIMIT ${DETAILS_COMPARED}) AS newest) AS detail
    FROM (
      SELECT inconclusive_reason AS reason, sum(inconclusive) AS reruns
      FROM ${chosenTotals(scope)} AND inconclusive > 0 GROUP BY 1) AS counted
    ORDER BY reruns DESC, reason`,
};

const backlog: Panel = {
  id: "backlog",
  title: "Backlog",
  description: "What waits for a rerun or an audit now, by source.",
  empty: "Nothing is waiting, and no source has been audited. Add one to prunewatch.yaml.",
  width: "full",
  display: {
    kind: "table",
    columns: [
      column("source", "Source", "text"),
      column("reruns", "Reruns waiting", "count"),
      column("oldest", "Longest wait", "seconds"),
      column("waiting", "Files waiting", "count"),
      column("files", "Files audited", "count"),
      column("surveyed_at", "Last listed", "time"),
      column("problems", "Problems", "text"),
    ],
  },
  sql: ({ matches }) => `
    SELECT source, coalesce(reruns, 0) AS reruns, oldest, waiting, files, surveyed_at, nullif(problems, '') AS problems
    FROM (
      SELECT source, count(*) AS reruns, date_part('epoch', now() - min(chosen_at)) AS oldest
      FROM prunewatch_views.backlog WHERE ${matches("table_name")} GROUP BY source) AS queued
    FULL JOIN prunewatch_views.audits USING (source)
    WHERE ${matches("source")} ORDER BY reruns DESC, source LIMIT ${ROW_LIMIT}`,
};

export const CORRECTNESS: Dashboard = {
  id: "correctness",
  title: "Correctness",
  path: "/",
  description: "Whether the engines were right to skip what they skipped.",
  range: "24h",
  panels: [summary, openIncidents, verdictsOverTime, coverage, unchecked, inconclusive, backlog, resolvedIncidents],
};
