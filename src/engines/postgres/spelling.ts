import { quoteIdentifier } from "../../core/sql/quote.js";
import { CUTS, SET_OPERATORS } from "../sql/choices.js";
import { has, keywordAt, type Level, levelsOf, nameOf } from "../sql/outline.js";
import type { Session } from "./session.js";
import type { Table } from "./tables.js";
import { PARTS_OF_TYPE } from "./types.js";

const CHOOSES = ["group", "distinct", "min", "max", ...SET_OPERATORS, ...CUTS];
const AFTER_WHERE = ["group", "having", "window", "order", ...SET_OPERATORS, ...CUTS];
/** What shows how a number is spelt. By itself it goes into the checksum without its trailing zeros. */
const SPELLS =
  /^(text|(var|bp)?char(acter)?|\|\||concat(_ws)?|format|quote_\w+|scale|row|\w*(array|json|xml|range)\w*)$/;
/** A number that has a shorter spelling, alone or in JSON, an array, a row or a range. */
const PADDED_NUMBER = String.raw`(\.\d*0|-0)([],})]|$)`;

/** Columns in which different values can be equal, also deep inside their type. */
const LOOSE_COLUMNS = `
  WITH RECURSIVE parts (relation, name, type, modifier, collated) AS (
    SELECT attrelid, attname, atttypid, atttypmod, attcollation FROM pg_attribute WHERE attrelid = ANY ($1::oid[]) AND attnum > 0
    UNION SELECT relation, name, part, greatest(modifier, part_modifier), collated
    FROM parts JOIN pg_type ON pg_type.oid = type, LATERAL (${PARTS_OF_TYPE}) AS inside
  )
  SELECT relation, name, has_column_privilege(relation, name::text, 'SELECT') AS "isReadable",
    bool_or(typname IN ('citext', 'interval') OR collisdeterministic IS FALSE) AS "isAlwaysLoose",
    bool_and(typname IN ('numeric', 'float4', 'float8') OR typtype = 'd') AS "isNumber"
  FROM parts JOIN pg_type ON pg_type.oid = type LEFT JOIN pg_collation ON pg_collation.oid = collated
  GROUP BY relation, name
  HAVING bool_or(typname IN ('citext', 'interval', 'jsonb', 'float4', 'float8') OR typname = 'numeric' AND modifier < 0
    OR collisdeterministic IS FALSE)`;

interface LooseColumn {
  relation: number;
  name: string;
  isReadable: boolean;
  isAlwaysLoose: boolean;
  isNumber: boolean;
}

/** Whether the query or its views may show any one of several equal values, such as 1.0 and 1.00, as it is spelt. */
export async function choosesASpelling(session: Session, queries: Level[], tables: Table[]): Promise<boolean> {
  const levels = queries.flatMap(levelsOf);
  const words = new Set(levels.flat().map((item) => nameOf(item) ?? item.text));
  if (!CHOOSES.some((word) => words.has(word))) return false;
  if (words.has("collate") || words.has("citext")) return true;
  const shown = new Set(levels.filter((level) => has(level, "select", "table", "values")).flatMap(outsideFilters));
  const spellsNumbers = [...shown].some((word) => SPELLS.test(word));
  await session.switchTo("reference");
  for (const column of await session.rows<LooseColumn>(LOOSE_COLUMNS, [tables.map(({ oid }) => oid)])) {
    const isShown = shown.has(column.name) || shown.has("*") || shown.has("table");
    if (!isShown || (column.isNumber && !spellsNumbers && !column.isAlwaysLoose)) continue;
    if (column.isAlwaysLoose) return true;
    if (!column.isReadable) {
      if (shown.has(column.name)) return true;
      continue;
    }
    const table = tables.find(({ oid }) => oid === column.relation)?.quoted;
    const padded = `SELECT FROM ONLY ${table} WHERE ${quoteIdentifier(column.name)}::text ~ $1 LIMIT 1`;
    if ((await session.rows(padded, [PADDED_NUMBER])).length > 0) return true;
  }
  return false;
}

/** The words that are in no WHERE clause, since a filter shows no value. Nor does the star of `count(*)`. */
function outsideFilters(level: Level): string[] {
  let isFilter = false;
  return level.flatMap((item, at) => {
    const keyword = keywordAt(level, at);
    isFilter = keyword === "where" || (isFilter && !AFTER_WHERE.includes(keyword));
    if (isFilter || (item.text === "*" && level.length === 1)) return [];
    return item.inside ? outsideFilters(item.inside) : (nameOf(item) ?? item.text);
  });
}
