import { ROW_LIMIT, TABLE } from "./common.js";
import { verdictsOverTime } from "./correctness.js";
import { column, type Dashboard, type Panel, type Scope } from "./panel.js";

const NO_BACKFILLS = "No backfill began in this time range. Declare one with prunewatch backfill begin.";

const BACKFILL = column("id", "Backfill", "text", { link: { path: "/backfills/", key: "id" } });

/** `open` is an incident's word, and is red. */
const RESULT = "CASE WHEN fixed_at IS NOT NULL THEN 'fixed' WHEN state = 'open' THEN 'running' ELSE state END";

const NEEDS_SIGN_OFF = "state <> 'open' AND signed_off_at IS NULL";

const IS_UNSETTLED = "fixed_at IS NULL AND signed_off_at IS NULL";

const all = ({ matches }: Scope): string => `prunewatch_views.backfills WHERE ${matches("source", "table_name")}`;

const begun = (scope: Scope): string => `${all(scope)} AND ${scope.during("begun_at")}`;

const undeclared = ({ during, matches }: Scope): string =>
  `prunewatch_views.undeclared_changes WHERE ${during("noticed_at")} AND ${matches("source", "table_name")}`;

const summary: Panel = {
  id: "backfill-summary",
  title: "At a glance",
  description:
    "A fault is open until it is fixed, or accepted with an exception. What is running, open or awaited is as of now.",
  empty: NO_BACKFILLS,
  width: "full",
  display: {
    kind: "stats",
    columns: [
      column("backfills", "Backfills", "count"),
      column("running", "Running", "count"),
      column("unfixed", "Open faults", "count", { alarms: true }),
      column("unsigned", "Awaiting sign-off", "count"),
      column("undeclared", "Undeclared changes", "count", { alarms: true }),
    ],
  },
  sql: (scope) => `
    SELECT count(*) FILTER (WHERE ${scope.during("begun_at")}) AS backfills,
      count(*) FILTER (WHERE state = 'open') AS running,
      count(*) FILTER (WHERE state = 'failed' AND ${IS_UNSETTLED}) AS unfixed,
      count(*) FILTER (WHERE ${NEEDS_SIGN_OFF}) AS unsigned,
      (SELECT count(*) FROM ${undeclared(scope)}) AS undeclared
    FROM ${all(scope)}`,
};

const backfills: Panel = {
  id: "backfills",
  title: "Backfills",
  description: "Those that began in this time range, and any older ones that are not signed off.",
  empty: NO_BACKFILLS,
  width: "full",
  display: {
    kind: "table",
    columns: [
      BACKFILL,
      column("result", "Result", "state"),
      TABLE,
      column("author", "By", "text"),
      column("reason", "Reason", "text"),
      column("partitions_changed", "Partitions", "count"),
      column("sign_off", "Sign-off", "state"),
      column("begun_at", "Began", "time"),
    ],
  },
  sql: (scope) => `
    SELECT id, ${RESULT} AS result, table_name, author, reason, partitions_changed, begun_at,
      CASE WHEN ${NEEDS_SIGN_OFF} THEN 'awaited' WHEN exception IS NOT NULL THEN 'exception'
        WHEN signed_off_at IS NOT NULL THEN 'signed off' END AS sign_off
    FROM ${all(scope)} AND (${scope.during("begun_at")} OR signed_off_at IS NULL)
    ORDER BY begun_at DESC LIMIT ${ROW_LIMIT}`,
};

const faults: Panel = {
  id: "backfill-faults",
  title: "Faults",
  description:
    "Exposure lasts from the fault to its verified fix. Queries are counted at the end, and again at the fix.",
  empty: "No backfill in this time range failed, and no earlier fault is still open.",
  width: "full",
  display: {
    kind: "table",
    columns: [
      BACKFILL,
      column("result", "Result", "state"),
      TABLE,
      column("problems", "What failed", "text"),
      column("exposed_for", "Exposed for", "seconds"),
      column("exposed_runs", "Queries", "count"),
      column("fixed_by", "Fixed by", "text"),
    ],
  },
  sql: (scope) => `
    SELECT id, ${RESULT} AS result, table_name, problems, exposed_runs,
      date_part('epoch', coalesce(fixed_at, now()) - exposed_from) AS exposed_for,
      fixed_by
    FROM ${all(scope)} AND state = 'failed' AND (${scope.during("begun_at")} OR ${IS_UNSETTLED})
    ORDER BY fixed_at DESC NULLS FIRST, begun_at DESC LIMIT ${ROW_LIMIT}`,
};

const bytes: Panel = {
  id: "backfill-bytes",
  title: "Bytes read before and after",
  description: "By the same recorded queries, with pruning on. A saving counts only if the backfill passed.",
  empty: "No backfill in this time range had a recorded query to run at both ends.",
  width: "half",
  display: {
    kind: "table",
    columns: [
      BACKFILL,
      column("before", "Before", "bytes"),
      column("after", "After", "bytes"),
      column("change", "Change", "change"),
      column("result", "Result", "state"),
    ],
  },
  sql: (scope) => `
    SELECT id, query_bytes_before AS before, query_bytes_after AS after, state AS result,
      round(query_bytes_after / nullif(query_bytes_before, 0)::numeric - 1, 3)::float8 AS change
    FROM ${begun(scope)} AND query_bytes_before IS NOT NULL ORDER BY begun_at DESC LIMIT ${ROW_LIMIT}`,
};

const undeclaredChanges: Panel = {
  id: "undeclared-changes",
  title: "Undeclared changes",
  description: "Files that were rewritten or removed with no backfill to answer for it. Appends do not count.",
  empty: "In this time range, no file of a configured table was rewritten or removed without a backfill.",
  width: "full",
  display: {
    kind: "table",
    columns: [
      column("entry", "Ledger entry", "text", { link: { path: "/undeclared/", key: "entry" } }),
      TABLE,
      column("source", "Source", "text"),
      column("files_rewritten", "Files rewritten", "count"),
      column("files_removed", "Files removed", "count"),
      column("noticed_at", "Noticed", "time"),
    ],
  },
  sql: (scope) => `
    SELECT entry, table_name, source, files_rewritten, files_removed, noticed_at
    FROM ${undeclared(scope)} ORDER BY entry DESC LIMIT ${ROW_LIMIT}`,
};

const verdicts: Panel = {
  ...verdictsOverTime,
  id: "backfill-verdicts",
  description: "Sampled queries, run again with pruning off. The marks are backfills and undeclared changes.",
};

export const BACKFILLS: Dashboard = {
  id: "backfills",
  title: "Backfills",
  path: "/backfills",
  description: "Who rewrote what and why, whether the metadata kept up, and who signed it off.",
  range: "30d",
  panels: [summary, backfills, faults, bytes, verdicts, undeclaredChanges],
};
