import { Inconclusive } from "../../core/verdict.js";
import { callsIn, has, type Item, type Level, levelsOf, nameOf, outline, print, refuse } from "../sql/outline.js";
import type { Session } from "./session.js";

const RANDOM =
  /^(random(_normal)?|gen_random_\w+|uuid_generate_v\w+|uuidv\d|array_(sample|shuffle)|clock_timestamp|timeofday)$/;
/** Not declared volatile, yet they take a transaction id, or run SQL or read relations that a string names. */
const DISGUISED =
  /^(txid_current|pg_current_xact_id|crosstab\d?|connectby|xpath_table|(table|schema|database)_to_xml\w*)$/;
const WRITES = ["insert into", "delete from", "merge into", "for update", "for share", "for no key", "for key share"];

/** `$1` is the names that are called, `$2` those that follow a dot, `$3` all names, and `$4` the text. */
const LOOK_UP = `
  WITH schemas AS (SELECT oid FROM pg_namespace WHERE nspname = ANY (current_schemas(true)) OR nspname = ANY ($3::name[])),
  relations AS (SELECT oid, relkind FROM pg_class WHERE relname = ANY ($3::name[]) AND relnamespace IN (TABLE schemas)),
  functions AS (
    SELECT oid, proname = ANY ($1::name[]) AS called FROM pg_proc
    WHERE proname = ANY ($1::name[] || $2::name[]) AND pronamespace IN (TABLE schemas)
      AND (proname = ANY ($1::name[]) OR pronargs > 0 AND pronargs - pronargdefaults <= 1)
    UNION ALL SELECT oprcode, false FROM pg_operator
    WHERE oid >= 16384 AND oprnamespace IN (TABLE schemas) AND strpos($4, oprname) > 0
    UNION ALL SELECT castfunc, false FROM pg_cast WHERE oid >= 16384 AND casttarget IN (SELECT oid FROM pg_type WHERE typname = ANY ($3::name[]))
  ),
  reached AS (
    TABLE functions
    UNION ALL SELECT unnest(ARRAY[aggtransfn, aggfinalfn]), false FROM pg_aggregate WHERE aggfnoid IN (SELECT oid FROM functions)
  )
  SELECT 'function' AS kind, proname::text AS text, provolatile = 'v' AS volatile,
    called AND oid >= 16384 AND (provolatile = 's' OR prokind IN ('a', 'w') OR proretset) AS opaque
  FROM reached JOIN pg_proc USING (oid)
  UNION ALL SELECT 'secured', '', false, false FROM relations WHERE row_security_active(oid)
  UNION ALL SELECT 'view', pg_get_viewdef(oid), false, false FROM relations WHERE relkind = 'v'
  UNION ALL SELECT 'view', 'SELECT ' || pg_get_expr(polqual, polrelid), false, false FROM pg_policy
  WHERE polrelid IN (SELECT oid FROM relations) AND polqual IS NOT NULL AND polcmd IN ('r', '*')`;

interface Found {
  kind: "function" | "view" | "secured";
  text: string;
  volatile: boolean;
  opaque: boolean;
}

export interface Vetted {
  /** Row-security policies count as views. */
  views: Level[];
  /** The user's functions whose result may depend on the order in which rows are read. */
  opaqueFunctions: string[];
  hidesRows: boolean;
}

export function parse(sql: string): Level {
  const query = outline(sql, "postgresql");
  for (const level of levelsOf(query)) {
    if (
      has(level, ...WRITES) ||
      (has(level, "update") && has(level, "set")) ||
      (has(level, "select") && has(level, "into"))
    ) {
      refuse("The query writes or locks rows, and a rerun is read-only.");
    }
    if (level.some(mayBeReadOtherwise))
      refuse("The query has an escaped name or a dollar quote that cannot be vetted.");
    if (has(level, "tablesample")) throw new Inconclusive("nondeterministic", "The query takes a random sample.");
  }
  return query;
}

function mayBeReadOtherwise({ kind, text }: Item, at: number, level: Level): boolean {
  if (kind === "quoted") return level[at - 1]?.text === "&" && nameOf(level[at - 2]) === "u";
  if (!text.startsWith("$")) return false;
  return kind === "literal" ? !/^(\$\w*\$).*\1$/s.test(text) : !/^\$\d+$/.test(text);
}

/**
 * A read-only transaction still lets a function end a session, take a lock or write over a link. So every function that
 * the query or its views may reach has to be declared free of side effects. Overloads count as one.
 */
export async function vet(query: Level, session: Session): Promise<Vetted> {
  const views = new Map<string, Level>();
  const opaqueFunctions: string[] = [];
  let hidesRows = false;
  for (let pending = [query]; pending.length > 0; ) {
    const found = await session.rows<Found>(LOOK_UP, namesIn(pending));
    pending = [];
    const suspects = found.filter(
      ({ kind, text, volatile }) => kind === "function" && (volatile || DISGUISED.test(text)),
    );
    const [harmful] = suspects.filter(({ text }) => !RANDOM.test(text));
    if (harmful) {
      refuse(`The query calls ${harmful.text}(), which may have side effects. If it has none, declare it STABLE.`);
    }
    if (suspects[0]) throw new Inconclusive("nondeterministic", `The query calls ${suspects[0].text}().`);
    for (const { kind, text, opaque } of found) {
      hidesRows ||= kind === "secured";
      if (opaque) opaqueFunctions.push(text);
      if (kind !== "view" || views.has(text)) continue;
      const view = parse(text);
      views.set(text, view);
      pending.push(view);
    }
  }
  return { views: [...views.values()], opaqueFunctions, hidesRows };
}

/** `t.f` can mean `f(t)`. */
function namesIn(queries: Level[]): [string[], string[], string[], string] {
  const levels = queries.flatMap(levelsOf);
  const distinct = (items: Item[]): string[] => [...new Set(items.flatMap((item) => nameOf(item) ?? []))];
  const afterDots = levels.flatMap((level) => level.filter((_, at) => level[at - 1]?.text.endsWith(".")));
  const called = new Set(queries.flatMap(callsIn).map(({ name }) => name));
  return [[...called], distinct(afterDots), distinct(levels.flat()), queries.map(print).join(" ")];
}
