import { pickingLevels, SET_OPERATORS } from "../sql/choices.js";
import { findLast, has, keywordAt, type Level, levelsOf, nameOf } from "../sql/outline.js";
import type { Sums } from "../sql/settle.js";
import type { Request, Server } from "./server.js";

export const SUMS: Sums = { names: /^(sum|avg)(if)?$/, exact: (value) => `toDecimal128(${value}, 12)` };

const ONE_ANSWER =
  /^((count|min|max|uniqExact|countDistinct|groupBit(And|Or|Xor)|quantiles?Exact(Low|High)?)(If|Distinct|OrNull|OrDefault)*|(sum|avg)(If)?|rank|dense_?[rR]ank)$/;
const VARYING =
  /^(rand|generate|now|today|yesterday|cur(date|rent_?(date|time|query))|localtime|utc_?timestamp|block|rownumber|neighbor|running|dict|joinget|(initial_?)?query_?(id|start)|uptime|array(shuffle|random|partial)|getsetting|isconstant|filesystem|(full)?hostname|fuzz|lowcardinality|datetimetouuid|tocolumntypename|dumpcolumn)/i;
/** A vector index is approximate by design, and a text index brings its own way of splitting words. */
const DEFINED_BY_AN_INDEX = /^(L2Distance|cosineDistance|dotProduct|has(Any|All)Tokens|search(Any|All))/;
const LOOSE_PHRASES = [
  "any join",
  "any left",
  "any right",
  "any inner",
  "left any",
  "right any",
  ...["semi join", "semi left", "semi right", "asof join", "asof left", "asof inner"],
  ...["any outer join", "semi outer join", "asof outer join"],
  "paste join",
  "with fill",
];
/** These words can be names too, so they count only where they stand as a clause does. */
const LOOSE_WORDS: Record<string, (level: Level, at: number) => boolean> = {
  sample: precedesValue,
  collate: precedesValue,
  apply: transformsColumns,
};

export interface Call {
  name: string;
  isAggregate: boolean;
  isFloat: boolean;
}

/** What the server resolves the query's calls to, with aliases and computed columns written out. */
export async function resolvedCalls(server: Server, request: Request): Promise<Call[]> {
  const lines = await server.rows<[string]>({ ...request, text: `EXPLAIN QUERY TREE ${request.text}` });
  return lines.flatMap(([line]) => {
    const [, name, kind, type = ""] =
      /function_name: (\w+), function_type: (\w+)(?:.*result_type: (.*))?/.exec(line) ?? [];
    return name ? [{ name, isAggregate: kind !== "ordinary", isFloat: type.includes("Float") }] : [];
  });
}

/** Of ClickHouse's many aggregates, only those known to have one answer are trusted. */
export function varyingCall(calls: Call[]): string | undefined {
  if (calls.some(({ name }) => name === "indexHint"))
    return "calls indexHint(), which is defined to pass every row that pruning leaves";
  const call = calls.find(({ name, isAggregate }) =>
    isAggregate ? !ONE_ANSWER.test(name) : VARYING.test(name) || DEFINED_BY_AN_INDEX.test(name),
  );
  return call && `calls ${call.name}(), whose result can vary from run to run`;
}

export function looseClause(query: Level): string | undefined {
  const levels = levelsOf(query);
  const phrase =
    LOOSE_PHRASES.find((words) => levels.some((level) => has(level, words))) ??
    Object.entries(LOOSE_WORDS).find(([word, isClause]) =>
      levels.some((level) => level.some((_, at) => keywordAt(level, at) === word && isClause(level, at))),
    )?.[0];
  if (phrase) return `has ${phrase.toUpperCase()}, which may pick among rows`;
  // Here ORDER BY and LIMIT belong to the last SELECT of a union, and not to all of it.
  if (pickingLevels(query).some((level) => has(level, ...SET_OPERATORS)))
    return "picks among rows in one arm of a union";
  return levels.some(ordersDistinctRowsByOthers)
    ? "orders DISTINCT rows by a column that it does not select"
    : undefined;
}

function precedesValue(level: Level, at: number): boolean {
  return level[at + 1]?.kind === "literal" || level[at + 1]?.text === "{";
}

/** APPLY comes after `*` or COLUMNS in the same item of a list, and before a function. */
function transformsColumns(level: Level, at: number): boolean {
  const start = level.slice(0, at).findLastIndex(({ text }) => /^(,|select|from|as)$/i.test(text));
  const isOfColumns = level.slice(start + 1, at).some(({ text }) => /^(\*|columns)$/i.test(text));
  return isOfColumns && /^(\(|(?!(from|as)$)[a-z_"`].*)$/i.test(level[at + 1]?.text ?? "");
}

function ordersDistinctRowsByOthers(level: Level): boolean {
  if (!has(level, "select distinct") || !has(level, "order by")) return false;
  const isBare = (at: number): boolean =>
    /^(,|from)$/i.test(level[at + 1]?.text ?? "") && /^(,|\.|as|distinct)$/i.test(level[at - 1]?.text ?? "");
  const selected = level
    .slice(0, findLast(level, "from"))
    .filter((_, at) => isBare(at))
    .map(nameOf);
  const keys = levelsOf(level.slice(findLast(level, "order by") + 2))
    .flat()
    .flatMap((item) => nameOf(item) ?? []);
  return keys.some((name) => !selected.includes(name) && !/^(asc|desc|nulls|first|last|limit|offset)$/.test(name));
}
