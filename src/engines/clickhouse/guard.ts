import { Inconclusive } from "../../core/verdict.js";
import { callsIn, has, keywordAt, type Level, levelsOf, nameOf, outline, refuse } from "../sql/outline.js";
import { IS_NAMED, viewsBehind } from "./own-tables.js";
import type { Server } from "./server.js";
import { type Settings, SWITCHES } from "./switches.js";

const HARMLESS_TABLE_FUNCTIONS = /^(numbers(_mt)?|zeros(_mt)?|values|generate_?series|view|format)$/;
const SIDE_EFFECTS =
  /^(generateserialid|catboostevaluate|ai(generate|classify|extract|translate|embed|filter|similarity|redact)\w*)$/;

/** Names are compared in lower case, which can only find too much. */
const LOOK_UP = `
  SELECT 'table function', '', name FROM system.table_functions WHERE has({called:Array(String)}, lower(name))
  UNION ALL SELECT 'table', database, name FROM system.tables WHERE engine != 'View' AND ${IS_NAMED}`;
const USER_FUNCTIONS = "SELECT name, create_query FROM system.functions WHERE origin != 'System'";
const FUNCTIONS_KEPT_MS = 60_000;

let known: { address: string; until: number; functions: [name: string, definition: string][] } | undefined;

export interface Table {
  database: string;
  name: string;
}

export interface Vetted {
  /** Functions that are written in SQL count as views. */
  views: Level[];
  tables: Table[];
}

/** A query's own SETTINGS would override the reference's, so they are taken out and given back apart, as is its FORMAT. */
export function parse(sql: string): { query: Level; settings: Settings } {
  const query = outline(sql, "clickhouse");
  const settings: Settings = {};
  for (const level of levelsOf(query)) {
    if (has(level, "into outfile", "insert into", "parallel with"))
      refuse("The query writes, and a rerun is read-only.");
    if (level.some(({ kind, text }) => (kind === "symbol" && text === "$") || /^(\$|["`].*\\)/s.test(text))) {
      refuse("The query has a heredoc or escaped name that cannot be vetted.");
    }
    takeSettings(level, settings);
  }
  if (
    keywordAt(query, query.length - 2) === "format" &&
    query.at(-1)?.kind === "word" &&
    !has(query.slice(-1), "asc", "desc")
  )
    query.splice(-2);
  return { query, settings };
}

function takeSettings(level: Level, into: Settings): void {
  const isClause = (at: number): boolean => keywordAt(level, at) === "settings" && level[at + 2]?.text === "=";
  for (let start = level.length - 1; start >= 0; start--) {
    if (!isClause(start)) continue;
    let end = start;
    do {
      if (level[end + 3]?.text === "-") level.splice(end + 3, 1);
      into[nameOf(level[end + 1]) ?? ""] = level[end + 3]?.text.replace(/^'|'$/g, "") ?? "";
      end += 4;
    } while (level[end]?.text === ",");
    level.splice(start, end - start);
  }
}

/** Refuses what reaches beyond the server's own tables, and finds the tables and views that the query may read. */
export async function vet(query: Level, identifiers: string[], server: Server): Promise<Vetted> {
  const views = new Map<string, Level>();
  const tables = new Map<string, Table>();
  for (let pending = [query]; pending.length > 0; ) {
    const items = pending.flatMap(levelsOf).flat();
    const names = [
      ...new Set([
        ...identifiers,
        ...items.flatMap((item) => (item.kind === "word" ? item.text : (nameOf(item) ?? []))),
      ]),
    ];
    const called = [...new Set(pending.flatMap(callsIn).map(({ name }) => name.toLowerCase()))];
    const found = await server.rows<[string, string, string]>({ text: LOOK_UP, parameters: { names, called } });
    const functions = (await userFunctions(server)).filter(([name]) => called.includes(name.toLowerCase()));
    const harmful =
      called.find((name) => SIDE_EFFECTS.test(name)) ??
      functions.find(([, definition]) => !definition)?.[0] ??
      found.find(
        ([kind, , name]) => kind === "table function" && !HARMLESS_TABLE_FUNCTIONS.test(name.toLowerCase()),
      )?.[2];
    if (harmful) refuse(`A rerun reads the server's own tables only, and may not call ${harmful}().`);
    const definitions = functions.map(([, definition]) => definition.replace(/^CREATE FUNCTION .*? AS /s, "SELECT "));
    definitions.push(...(await viewsBehind(server, names)));
    for (const [kind, database, name] of found) {
      if (kind === "table") tables.set(`${database}.${name}`, { database, name });
    }
    pending = [];
    for (const definition of definitions.filter((text) => !views.has(text))) {
      const view = parse(definition);
      if (SWITCHES.some((name) => name in view.settings)) {
        throw new Inconclusive("reference_pruned", "A view has SETTINGS of its own that override the reference's.");
      }
      views.set(definition, view.query);
      pending.push(view.query);
    }
  }
  return { views: [...views.values()], tables: [...tables.values()] };
}

/** Listing functions takes longer than the rest of a small rerun. */
async function userFunctions(server: Server): Promise<[string, string][]> {
  if (known?.address !== server.address || Date.now() > known.until) {
    const functions = await server.rows<[string, string]>({ text: USER_FUNCTIONS });
    known = { address: server.address, until: Date.now() + FUNCTIONS_KEPT_MS, functions };
  }
  return known.functions;
}
