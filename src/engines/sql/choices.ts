import type { Freedom } from "../engine.js";
import { callsIn, findLast, has, keywordAt, type Level, levelsOf } from "./outline.js";

export const SET_OPERATORS = ["union", "intersect", "except"];
export const CUTS = ["limit", "offset", "fetch"];

const POSITIONAL_WINDOWS = /^(row_number|ntile|lag|lead|first_value|last_value|nth_value)(inframe)?$/;
const ROW_FRAMES = ["rows between", "rows unbounded", "rows current"];

/** The levels on which a query keeps some rows and drops others that may tie with them. */
export function pickingLevels(query: Level): Level[] {
  const underExists = new Set(
    callsIn(query).flatMap(({ name, brackets }) => (name === "exists" ? [brackets.inside] : [])),
  );
  return levelsOf(query).filter((level) =>
    underExists.has(level) ? has(level, "offset", "distinct on") : has(level, ...CUTS, "distinct on", "select top"),
  );
}

export function tiesOf(query: Level): Freedom["ties"] {
  const picking = pickingLevels(query);
  if (picking.length === 0) return "none";
  // ClickHouse also has `LIMIT offset, count` and `LIMIT count BY key`.
  const limit = query.findIndex((_, at) => keywordAt(query, at) === "limit");
  const isPerGroupOrOffset = limit >= 0 && query.slice(limit).some(({ text }) => /^(,|by)$/i.test(text));
  const isFinalCut = picking.every((level) => level === query) && !has(query, "offset", "distinct on");
  return isFinalCut && !isPerGroupOrOffset ? "final_cut" : "inner";
}

/** The number of a SELECT's columns, unless a star hides it. */
export function countColumns(level: Level): number | undefined {
  const select = findLast(level, "select");
  const items = level.slice(select + 1, endOfSelectList(level));
  const isStar = (at: number): boolean =>
    items[at]?.text === "*" && /^(,|apply|except|replace|)$/i.test(items[at + 1]?.text ?? "");
  if (select < 0 || items.some((_, at) => isStar(at)) || has(items, "columns", "untuple")) return undefined;
  return items.filter(({ text }) => text === ",").length + 1;
}

export function endOfSelectList(level: Level): number {
  const select = findLast(level, "select");
  const isEnd = (at: number): boolean =>
    ["from", "where", "order", ...CUTS].includes(keywordAt(level, at)) && keywordAt(level, at - 1) !== "distinct";
  const end = level.findIndex((_, at) => at > select && isEnd(at));
  return end < 0 ? level.length : end;
}

/** Choices among tied rows that no rewriting of the text can settle, as a phrase. */
export function unsettledChoice(query: Level, views: Level[]): string | undefined {
  const all = [query, ...views];
  const window = all.flatMap(callsIn).find(({ name }) => POSITIONAL_WINDOWS.test(name));
  if (window) return `calls ${window.name}(), which tells tied rows apart`;
  const hasRowFrame = (level: Level): boolean =>
    has(level, ...ROW_FRAMES) || (has(level, "rows") && has(level, "preceding"));
  if (all.flatMap(levelsOf).some(hasRowFrame)) return "has a window frame of rows, which tells tied rows apart";
  if (views.some((view) => pickingLevels(view).length > 0)) return "reads a view that picks among rows";
  const isOpaque = (level: Level): boolean => level !== query && countColumns(level) === undefined;
  return pickingLevels(query).some(isOpaque)
    ? "picks among rows in a subquery whose columns it does not name"
    : undefined;
}
