import { HTTPException } from "hono/http-exception";
import type { Source } from "../core/source.js";

export interface ConfiguredTable {
  source: Source;
  /** As the configuration spells it. */
  table: string;
  path: string;
}

/** The tables that are files. A request can name these, and never a path. */
export function configuredTables(sources: Map<string, Source>): ConfiguredTable[] {
  return [...sources.values()].flatMap((source) =>
    Object.entries(source.tables).map(([table, { path }]) => ({ source, table, path })),
  );
}

export function configuredTable(sources: Map<string, Source>, source: string, table: string): ConfiguredTable {
  const all = configuredTables(sources);
  const found = all.find((one) => one.source.name === source && one.table.toLowerCase() === table.toLowerCase());
  if (found) return found;
  const known = all.map((one) => `${one.table} of ${one.source.name}`).join(", ") || "none";
  throw new HTTPException(404, { message: `Source ${source} has no table ${table} of files. Configured: ${known}.` });
}
