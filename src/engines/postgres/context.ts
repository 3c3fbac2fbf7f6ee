import { isRecord } from "../../core/json.js";
import { quoteIdentifier } from "../../core/sql/quote.js";
import { Inconclusive } from "../../core/verdict.js";
import { EngineFailure } from "../engine.js";
import { type Level, levelsOf, nameOf } from "../sql/outline.js";
import type { Session } from "./session.js";
import { ANSWER_SETTINGS, type Settings } from "./switches.js";

/** A span may choose a role only among those whose privileges the source's role has anyway. */
const RESTORE = `SELECT key, set_config(key, value, true) AS value FROM json_each_text($1)
  WHERE key <> 'role' OR EXISTS (SELECT FROM pg_roles WHERE rolname = value AND pg_has_role(oid, 'USAGE'))`;

/**
 * The schemas of the path `$1` that the user `$2` may use: the server skips the others without a word.
 * The catalogues are left out, which puts them first, so that nothing can hide them from the guard.
 */
const SCHEMAS = `
  SELECT nspname AS name, NOT has_schema_privilege(schema.oid, 'USAGE') AND (
      EXISTS (SELECT FROM pg_class WHERE relnamespace = schema.oid AND relname = ANY ($3::name[]))
      OR EXISTS (SELECT FROM pg_proc WHERE pronamespace = schema.oid AND proname = ANY ($3::name[]))
      OR EXISTS (SELECT FROM pg_type WHERE typnamespace = schema.oid AND typname = ANY ($3::name[]))) AS "isMissed"
  FROM unnest($1::name[]) WITH ORDINALITY AS path (nspname, place) JOIN pg_namespace AS schema USING (nspname)
  LEFT JOIN pg_roles ON rolname = $2
  WHERE nspname !~ '^pg_' AND has_schema_privilege(pg_roles.oid, schema.oid, 'USAGE') IS NOT FALSE ORDER BY place`;

/** Tables off the rerun's path that have the name of one on it, and whether some role's path leads to them by default. */
const NAMESAKES = `
  SELECT format('%I.%I', nspname, relname) AS name, nspname IN (SELECT rolname FROM pg_roles) OR EXISTS (
      SELECT FROM pg_db_role_setting, unnest(setconfig) AS setting
      WHERE setting ^@ 'search_path=' AND nspname = ANY (regexp_split_to_array(setting, '[=", ]+'))
        AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
        AND setrole <> 0 AND pg_get_userbyid(setrole) <> session_user) AS "isOnAPath"
  FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
  WHERE relname = ANY ($1::name[]) AND relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'
    AND to_regclass(quote_ident(relname)) <> pg_class.oid
  ORDER BY 2 DESC, 1 LIMIT 1`;

export interface Restored {
  settings: Settings;
  /** Where the rerun's session is not the application's, as sentences. */
  caveats: string[];
}

/** Makes the session like the application's. Throws where a name in the query may then mean something else. */
export async function restore(session: Session, query: Level, context: unknown): Promise<Restored> {
  const { settings: given, user: sent } = isRecord(context) ? context : {};
  const wanted: Settings = {};
  for (const name of ANSWER_SETTINGS)
    if (isRecord(given) && typeof given[name] === "string") wanted[name] = given[name];
  const { search_path: path, ...others } = wanted;
  const user = typeof sent === "string" ? sent : wanted.role === "none" ? undefined : wanted.role;
  const settings = await apply(session, others);
  const caveats: string[] = [];
  if (user !== undefined && (await session.rows("SELECT WHERE current_user <> $1", [user])).length > 0) {
    caveats.push("The rerun had the source's role, and not the application's.");
  }
  const names = unqualifiedNames(query);
  const schemas = schemasOf(path ?? "", user);
  if (path !== undefined) {
    const found = await session.rows<{ name: string; isMissed: boolean }>(SCHEMAS, [schemas, user, names]);
    const missed = found.find(({ isMissed }) => isMissed);
    if (missed)
      differs(`A name in the query may mean something in schema ${missed.name}, which the rerun may not use.`);
    const search_path = found.map(({ name }) => quoteIdentifier(name)).join(", ");
    Object.assign(settings, await apply(session, { search_path }));
    if (schemas.indexOf("pg_catalog") > 0) caveats.push("Unlike the application, the rerun searched pg_catalog first.");
  }
  if (path === undefined || schemas.includes("$user")) {
    const [namesake] = await session.rows<{ name: string; isOnAPath: boolean }>(NAMESAKES, [names]);
    const doubt = `The application's search path is not known, so the query may have meant ${namesake?.name}.`;
    if (namesake?.isOnAPath) differs(`${doubt} Name the schema, or use instrumentPg.`);
    if (namesake) caveats.push(doubt);
  }
  return { settings, caveats };
}

function differs(detail: string, engineMessage?: string): never {
  throw new Inconclusive("context_differs", detail, engineMessage);
}

async function apply(session: Session, settings: Settings): Promise<Settings> {
  if (Object.keys(settings).length === 0) return {};
  const rows = await session
    .rows<{ key: string; value: string }>(RESTORE, [JSON.stringify(settings)])
    .catch((error) => {
      if (!(error instanceof EngineFailure)) throw error;
      return differs("The application's settings cannot be restored.", error.engineMessage);
    });
  return Object.fromEntries(rows.map(({ key, value }) => [key, value]));
}

function schemasOf(path: string, user: string | undefined): string[] {
  return (path.match(/"(?:[^"]|"")*"|[^\s,]+/g) ?? [])
    .map((text) => nameOf({ kind: text.startsWith('"') ? "quoted" : "word", text }) ?? "")
    .map((name) => (name === "$user" ? (user ?? name) : name));
}

function unqualifiedNames(query: Level): string[] {
  const standsAlone = (level: Level, at: number): boolean => level[at - 1]?.text !== "." && level[at + 1]?.text !== ".";
  const items = levelsOf(query).flatMap((level) => level.filter((_, at) => standsAlone(level, at)));
  return [...new Set(items.flatMap((item) => nameOf(item) ?? []))];
}
