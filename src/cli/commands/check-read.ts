import { messageOf, UsageError } from "../../core/errors.js";
import type { Source } from "../../core/source.js";
import { readLiteral } from "../../engines/pyarrow/literal.js";
import { parseRead } from "../../engines/pyarrow/read.js";

export interface ReadOptions {
  columns?: string;
  filters?: string;
  from?: string;
  python?: string;
}

export function isRead({ columns, filters, from }: ReadOptions): boolean {
  return (columns ?? filters ?? from) !== undefined;
}

/** The text that stands in for SQL on PyArrow. */
export function readText(sql: string, { columns, filters = "None", from }: ReadOptions, source: Source): string {
  if (sql || source.engine !== "pyarrow") {
    throw new UsageError(
      "--columns, --filters and --from take the place of the query, and need a pyarrow source or --table.",
    );
  }
  const names = Object.keys(source.tables);
  const table = from ?? (names.length === 1 ? names[0] : undefined);
  if (table === undefined) throw new UsageError(`Give --from one of: ${names.join(", ")}.`);
  const list = columns?.split(",").map((name) => name.trim()) ?? null;
  const text = `{"table": ${JSON.stringify(table)}, "columns": ${JSON.stringify(list)}, "filters": ${filters}}`;
  try {
    readLiteral(filters);
    parseRead(text);
    return text;
  } catch (error) {
    throw new UsageError(`--filters takes a list such as "[('day', '>=', '2024-01-01')]": ${messageOf(error)}.`);
  }
}
