import { ROW_LIMIT } from "./common.js";
import type { Scope } from "./panel.js";

/** The events that every timeline marks: rows of `time` and `text`. */
export const marksSql = ({ during, matches }: Scope): string => `
  SELECT since AS time, table_name || ' labelled ' || layout_version AS text
  FROM prunewatch_views.layout_labels WHERE ${during("since")} AND ${matches("source", "table_name")}
  ORDER BY 1 DESC LIMIT ${ROW_LIMIT}`;
