import { ROW_LIMIT } from "./common.js";
import type { Scope } from "./panel.js";

/** The events that every timeline marks: rows of `time` and `text`. */
export const marksSql = ({ during, matches }: Scope): string => `
  SELECT time, text FROM (
    SELECT source, table_name, since AS time, table_name || ' labelled ' || layout_version AS text
    FROM prunewatch_views.layout_labels
    UNION ALL
    SELECT source, table_name, time, 'backfill ' || id || ' of ' || table_name || ': ' || event
    FROM prunewatch_views.backfills,
      LATERAL (VALUES (begun_at, 'began'), (ended_at, state), (fixed_at, 'fix verified')) AS events(time, event)
    UNION ALL
    SELECT source, table_name, noticed_at, 'undeclared change to ' || table_name FROM prunewatch_views.undeclared_changes
  ) AS marks
  WHERE ${during("time")} AND ${matches("source", "table_name")}
  ORDER BY 1 DESC LIMIT ${ROW_LIMIT}`;
