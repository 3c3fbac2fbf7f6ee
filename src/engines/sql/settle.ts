import { CUTS, countColumns, endOfSelectList, pickingLevels, SET_OPERATORS } from "./choices.js";
import { type Call, callsIn, callsOn, findLast, has, keywordAt, type Level, print, verbatim } from "./outline.js";

/** An engine's aggregates that add floats up, and how to make their input a type whose sums are exact. */
export interface Sums {
  names: RegExp;
  exact(argument: string): string;
}

/** A copy of the query in which the rows' own values break every tie. Filters and leading sort keys stay as they are. */
export function settleTies(original: Level, columns: number, isReversed: boolean): Level {
  const query = structuredClone(original);
  const levels = new Set([...pickingLevels(query), ...(has(query, "order by") ? [query] : [])]);
  for (const level of levels) {
    const length = level === query ? columns : (countColumns(level) ?? 0);
    const keys = Array.from({ length }, (_, at) => `${at + 1} ${isReversed ? "DESC NULLS FIRST" : "ASC NULLS LAST"}`);
    const start = Math.max(findLast(level, "order by"), findLast(level, "select"));
    const end = level.findIndex((_, at) => at > start && [...CUTS, "settings"].includes(keywordAt(level, at)));
    level.splice(
      end < 0 ? level.length : end,
      0,
      verbatim(`${has(level, "order by") ? "," : "ORDER BY"} ${keys.join(", ")}`),
    );
  }
  return query;
}

export function sumsIn(query: Level, { names }: Pick<Sums, "names">): Call[] {
  return callsIn(query).filter(({ name }) => names.test(name));
}

/** A copy of the query with the first argument of each sum rewritten. */
export function rewriteSums(original: Level, sums: Sums): Level {
  const query = structuredClone(original);
  for (const { inside } of sumsIn(query, sums)
    .map(({ brackets }) => brackets)
    .reverse()) {
    const start = Number(["distinct", "all"].includes(keywordAt(inside, 0)));
    const end = inside.findIndex(({ text }, at) => text === "," || keywordAt(inside, at) === "order");
    const argument = inside.splice(start, (end < 0 ? inside.length : end) - start);
    inside.splice(start, 0, verbatim(sums.exact(print(argument))));
  }
  return query;
}

/** Sums become exact, and so the same in any order. A lost row can be too small to move one, so rows are counted too. */
export function settleSums(original: Level, sums: Sums): Level {
  const query = rewriteSums(original, sums);
  const ownCalls = (level: Level): Call[] => [
    ...callsOn(level),
    ...level.flatMap(({ inside }) => (inside && !has(inside, "select") ? ownCalls(inside) : [])),
  ];
  const isGrouped = ownCalls(original).some(({ name, rest }) => sums.names.test(name) && !has(rest, "over"));
  if (isGrouped && !has(query, "select distinct", ...SET_OPERATORS)) {
    query.splice(endOfSelectList(query), 0, verbatim(", count(*)"));
  }
  return query;
}
