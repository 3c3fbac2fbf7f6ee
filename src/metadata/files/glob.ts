import { type Dirent, readdirSync } from "node:fs";
import { parse, resolve, sep } from "node:path";
import { codeOf, UsageError } from "../../core/errors.js";
import { type FileVersion, versionOf } from "./file-version.js";
import { childOf } from "./location.js";

// DuckDB's dialect, which no glob library speaks: *, **, ? and [a-z] only, and hidden files match.
const WILDCARD = /[*?[]/;
/** A wildcard that `escapeGlob` has escaped is none. */
const UP_TO_WILDCARD = /^[^*?[]*(\[[*?[]\][^*?[]*)*/;
/** No path and no object's key is longer. */
const LONGEST_PATTERN = 4096;

export function escapeGlob(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}

/** Only what was written can be a wildcard, and not the name of the folder that it is relative to. */
export function resolvePattern(folder: string, pattern: string): string {
  return resolve(escapeGlob(folder), pattern);
}

/** The deepest path that holds everything an absolute pattern can match. */
export function globBase(pattern: string): string {
  if (!WILDCARD.test(pattern)) return pattern;
  const [literal = ""] = pattern.match(UP_TO_WILDCARD) ?? [];
  return parse(`${literal.replace(/\[(.)\]/g, "$1")}*`).dir;
}

/** What every match of a pattern starts with. */
export function literalStart(pattern: string): string {
  return pattern.split(WILDCARD, 1)[0] ?? "";
}

/** A test for whole paths, where there are no folders to walk. */
export function globMatcher(pattern: string): (path: string) => boolean {
  checkLength(pattern);
  const segments = asBytes(pattern.replace(/\/\*\*$/, "/**/*")).split("/");
  const matchers = segments.map((segment) => (segment === "**" ? undefined : segmentMatcher(segment)));
  return (path) => {
    const names = asBytes(path).split("/");
    // For each number of leading names, whether the segments so far can take just those.
    let reached = [true, ...names.map(() => false)];
    for (const matcher of matchers) {
      const first = reached.indexOf(true);
      reached = reached.map((_, at, before) =>
        matcher ? before[at - 1] === true && matcher.test(names[at - 1] ?? "") : first >= 0 && at >= first,
      );
    }
    return reached.at(-1) === true;
  };
}

/** The files that an absolute pattern matches, sorted by path. A file whose name only looks like a pattern is found. */
export function glob(pattern: string): FileVersion[] {
  checkLength(pattern);
  const base = globBase(pattern);
  const segments = pattern.slice(escapeGlob(base).length).split(sep).filter(Boolean);
  const matches = expand(base, segments).sort();
  return (matches.length > 0 ? matches : [pattern]).flatMap((path) => versionOf(path) ?? []);
}

function checkLength(pattern: string): void {
  if (pattern.length > LONGEST_PATTERN) throw new UsageError(`The path is over ${LONGEST_PATTERN} characters long.`);
}

function expand(folder: string, [segment, ...rest]: string[]): string[] {
  if (segment === undefined) return [folder];
  if (!WILDCARD.test(segment)) return expand(childOf(folder, segment), rest);
  const entries = entriesOf(folder);
  if (segment === "**") return expandTree(folder, entries, rest);
  return matching(folder, entries, segment, rest);
}

function matching(folder: string, entries: Dirent[], segment: string, rest: string[]): string[] {
  const matcher = segment === "*" ? undefined : segmentMatcher(asBytes(segment));
  return entries
    .filter((entry) => (rest.length === 0 || !entry.isFile()) && (matcher?.test(asBytes(entry.name)) ?? true))
    .flatMap(({ name }) => expand(childOf(folder, name), rest));
}

/** `**` follows no link, so a cycle cannot trap the walk. */
function expandTree(folder: string, entries: Dirent[], rest: string[]): string[] {
  const [next = "*", ...later] = rest;
  const below = entries
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => expand(childOf(folder, name), ["**", ...rest]));
  const here = rest.length > 0 ? entries : entries.filter((entry) => !entry.isSymbolicLink());
  return matching(folder, here, next, later).concat(below);
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
    throw error;
  }
}

/** `?` matches one byte, not one character. */
function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function segmentMatcher(segment: string): RegExp {
  const pieces = [""];
  for (const [token, negated, members] of segment.matchAll(/\[(!?)(\]?[^\]]*)\]|\*+|./gs)) {
    if (token.startsWith("*")) pieces.push("");
    else if (members !== undefined) pieces[pieces.length - 1] += `[${negated ? "^" : ""}${classOf(members)}]`;
    else pieces[pieces.length - 1] += token === "?" ? "." : escaped(token);
  }
  // A piece between two stars takes its first match. A lookahead is never tried again, so nothing backtracks.
  const between = pieces.slice(1, -1).map((piece, index) => `(?=(.*?${piece}))\\${index + 1}`);
  return new RegExp(`^${pieces[0]}${between.join("")}${pieces.length > 1 ? `.*${pieces.at(-1)}` : ""}$`, "s");
}

/** A range that runs backwards holds nothing. */
function classOf(members: string): string {
  return members.replace(/(.)-(.)|./gs, (member, low, high) => {
    if (low === undefined) return escaped(member);
    return low <= high ? `${escaped(low)}-${escaped(high)}` : "";
  });
}

function escaped(byte: string): string {
  return `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`;
}
