import { HTTPException } from "hono/http-exception";
import type { Source } from "../core/source.js";

export interface ConfiguredTable {
  source: Source;
  /** As the configuration spells it. */
  table: string;
  path: string;
}

export function requireSource(sources: Map<string, Source>, name: string): Source {
  const source = sources.get(name);
  if (source) return source;
  const message = `There is no source named ${name}. The sources are: ${[...sources.keys()].join(", ") || "none"}.`;
  throw new HTTPException(400, { message });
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
