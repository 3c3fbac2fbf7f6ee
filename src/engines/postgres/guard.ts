import { Inconclusive } from "../../core/verdict.js";
import { has, type Item, type Level, levelsOf, nameOf, outline, refuse } from "../sql/outline.js";
import { namesIn } from "./names.js";
import type { Session } from "./session.js";
import { PARTS_OF_TYPE } from "./types.js";

const RANDOM =
  /^(random(_normal)?|gen_random_\w+|uuid_generate_v\w+|uuidv\d|array_(sample|shuffle)|clock_timestamp|timeofday)$/;
/** Not declared volatile, yet they take a transaction id, or run SQL or read relations that a string names. */
const DISGUISED =
  /^(txid_current|pg_current_xact_id|crosstab\d?|connectby|xpath_table|(table|schema|database)_to_xml\w*)$/;
const WRITES = ["insert into", "delete from", "merge into", "for update", "for share", "for no key", "for key share"];

/** Its parameters are `Names`. Types are followed since making a value of a domain, however deep, runs its CHECKs. */
const LOOK_UP = `
  WITH RECURSIVE schemas AS (SELECT oid FROM pg_namespace WHERE nspname = ANY (current_schemas(true)) OR nspname = ANY ($3::name[])),
  relations AS (SELECT oid, relkind FROM pg_class WHERE relname = ANY ($3::name[]) AND relnamespace IN (TABLE schemas)),
  functions AS (
    SELECT oid, proname = ANY ($1::name[]) AS called FROM pg_proc
    WHERE proname = ANY ($1::name[] || $2::name[]) AND pronamespace IN (TABLE schemas)
      AND (proname = ANY ($1::name[]) OR pronargs - pronargdefaults <= 1 AND proargtypes[0] <> 'internal'::regtype AND (
        proname = ANY ($5::name[])
        OR EXISTS (SELECT FROM pg_type WHERE oid IN (proargtypes[0], provariadic) AND typtype IN ('c', 'd', 'p'))
        OR EXISTS (SELECT FROM pg_cast WHERE oid >= 16384 AND castcontext = 'i' AND casttarget IN (proargtypes[0], provariadic))))
    UNION ALL SELECT oprcode, false FROM pg_operator
    WHERE oid >= 16384 AND oprnamespace IN (TABLE schemas) AND strpos($4, oprname) > 0
    UNION ALL SELECT castfunc, false FROM pg_cast WHERE oid >= 16384 AND casttarget IN (SELECT oid FROM pg_type WHERE typname = ANY ($3::name[]))
  ),
  reached AS (
    TABLE functions
    UNION ALL SELECT unnest(ARRAY[aggtransfn, aggfinalfn]), false FROM pg_aggregate WHERE aggfnoid IN (SELECT oid FROM functions)
  ),
  types (oid) AS (
    SELECT oid FROM pg_type WHERE oid >= 16384 AND typname = ANY ($3::name[]) AND typnamespace IN (TABLE schemas)
    UNION SELECT unnest(coalesce(proallargtypes, proargtypes::oid[]) || prorettype) FROM reached JOIN pg_proc USING (oid) WHERE oid >= 16384
    UNION SELECT part FROM types JOIN pg_type USING (oid), LATERAL (${PARTS_OF_TYPE}) AS inside WHERE part >= 16384
  )
  SELECT 'function' AS kind, proname::text AS text, provolatile = 'v' AS volatile,
    called AND oid >= 16384 AND (provolatile = 's' OR prokind IN ('a', 'w') OR proretset) AS opaque
  FROM reached JOIN pg_proc USING (oid)
  UNION ALL SELECT 'view', 'SELECT ' || pg_get_expr(proargdefaults, 0), false, false FROM reached JOIN pg_proc USING (oid)
  WHERE oid >= 16384 AND pronargdefaults > 0
  UNION ALL SELECT 'check', 'SELECT ' || pg_get_expr(conbin, 0), false, false FROM pg_constraint
  WHERE contypid IN (TABLE types) AND contype = 'c'
  UNION ALL SELECT 'secured', '', false, false FROM relations WHERE row_security_active(oid)
  UNION ALL SELECT 'view', pg_get_viewdef(oid), false, false FROM relations WHERE relkind = 'v'
  UNION ALL SELECT 'view', 'SELECT ' || pg_get_expr(polqual, polrelid), false, false FROM pg_policy
  WHERE polrelid IN (SELECT oid FROM relations) AND polqual IS NOT NULL AND polcmd IN ('r', '*')`;

interface Found {
  kind: "function" | "view" | "check" | "secured";
  text: string;
  volatile: boolean;
  opaque: boolean;
}

export interface Vetted {
  /** Row-security policies and default arguments count as views. */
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
  const checks = new Map<string, Level>();
  for (let pending = [query]; pending.length > 0; ) {
    const found = await lookUp(pending, session);
    hidesRows ||= found.some(({ kind }) => kind === "secured");
    opaqueFunctions.push(...found.filter(({ opaque }) => opaque).map(({ text }) => text));
    pending = addNew(views, found, "view");
    addNew(checks, found, "check");
  }
  // A CHECK must be harmless too, but has no say in the answer.
  for (let pending = [...checks.values()]; pending.length > 0; ) {
    pending = addNew(checks, await lookUp(pending, session), "view", "check");
  }
  return { views: [...views.values()], opaqueFunctions, hidesRows };
}

async function lookUp(queries: Level[], session: Session): Promise<Found[]> {
  const found = await session.rows<Found>(LOOK_UP, namesIn(queries));
  const suspects = found.filter(
    ({ kind, text, volatile }) => kind === "function" && (volatile || DISGUISED.test(text)),
  );
  const [harmful] = suspects.filter(({ text }) => !RANDOM.test(text));
  if (harmful) {
    refuse(`The query can reach ${harmful.text}(), which may have side effects. If it has none, declare it STABLE.`);
  }
  if (suspects[0]) throw new Inconclusive("nondeterministic", `The query calls ${suspects[0].text}().`);
  return found;
}

function addNew(known: Map<string, Level>, found: Found[], ...kinds: Found["kind"][]): Level[] {
  const { size } = known;
  for (const { kind, text } of found) if (kinds.includes(kind) && !known.has(text)) known.set(text, parse(text));
  return [...known.values()].slice(size);
}
