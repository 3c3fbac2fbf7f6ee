import { type Dirent, readdirSync } from "node:fs";
import { join, parse, sep } from "node:path";
import { type FileVersion, statIfPresent, versionOf } from "./file-version.js";

// DuckDB's dialect, which no glob library speaks: *, **, ? and [a-z] only, and hidden files match.
const WILDCARD = /[*?[]/;

export function escapeGlob(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}

/** The deepest path that holds everything an absolute pattern can match. */
export function globBase(pattern: string): string {
  const wildcard = pattern.search(WILDCARD);
  return wildcard < 0 ? pattern : parse(pattern.slice(0, wildcard + 1)).dir;
}

/** The files that an absolute pattern matches, sorted by path. A file whose name only looks like a pattern is found. */
export function glob(pattern: string): FileVersion[] {
  const base = globBase(pattern);
  const segments = pattern.slice(base.length).split(sep).filter(Boolean);
  const matches = expand(base, segments).sort();
  return (matches.length > 0 ? matches : [pattern]).flatMap((path) => versionOf(path) ?? []);
}

function expand(folder: string, [segment, ...rest]: string[]): string[] {
  if (segment === undefined) return [folder];
  if (!statIfPresent(folder)?.isDirectory()) return [];
  if (!WILDCARD.test(segment)) return expand(join(folder, segment), rest);
  const entries = readdirSync(folder, { withFileTypes: true });
  if (segment === "**") return expandTree(folder, entries, rest);
  const matcher = segmentMatcher(asBytes(segment));
  return entries
    .filter(({ name }) => matcher.test(asBytes(name)))
    .flatMap(({ name }) => expand(join(folder, name), rest));
}

/** Links to folders are not followed, so a cycle cannot trap the walk. */
function expandTree(folder: string, entries: Dirent[], rest: string[]): string[] {
  const below = entries
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => expand(join(folder, name), ["**", ...rest]));
  return expand(folder, rest.length > 0 ? rest : ["*"]).concat(below);
}

/** `?` matches one byte, not one character. */
function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function segmentMatcher(segment: string): RegExp {
  const source = segment.replace(/\[(!?)(\]?[^\]]*)\]|\*+|[?$()+.[\\\]^{|}]/g, (token, negated, members) => {
    if (members !== undefined) return `[${negated ? "^" : ""}${members.replace(/[[\\\]^]/g, "\\$&")}]`;
    if (token.startsWith("*")) return ".*";
    return token === "?" ? "." : `\\${token}`;
  });
  return new RegExp(`^${source}$`, "s");
}
