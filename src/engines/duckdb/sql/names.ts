import type { Definition, Home, Place } from "../context.js";

const same = (a: string | undefined, b: string): boolean => a?.toLowerCase() === b.toLowerCase();

export function isNamedBy(qualifiers: string[], { database, schema }: Place): boolean {
  const [first, second] = qualifiers;
  if (second !== undefined) return same(first, database) && same(second, schema);
  return first === undefined || same(first, schema) || same(first, database);
}

/** Finds what a name stands for, as DuckDB's search path would. */
export class Names {
  private readonly byName = new Map<string, Definition[]>();

  constructor(
    definitions: Definition[],
    private readonly home: Home,
  ) {
    for (const definition of definitions) {
      const name = definition.name.toLowerCase();
      this.byName.set(name, [...(this.byName.get(name) ?? []), definition]);
    }
  }

  /** `found` is one view, or the overloads of one macro. It is a guess when only the search path could tell. */
  lookUp(path: string[], kinds: Definition["kind"][], from?: Place): { found: Definition[]; guessed: boolean } {
    const candidates = (this.byName.get(path.at(-1)?.toLowerCase() ?? "") ?? []).filter(
      (definition) => kinds.includes(definition.kind) && isNamedBy(path.slice(0, -1), definition),
    );
    const inMainOf = (place: Place | undefined): Place | undefined => place && { ...place, schema: "main" };
    const searchPath = (this.home.searchPath ?? "")
      .split(",")
      .filter(Boolean)
      .map((entry) => entry.replaceAll('"', "").split("."));
    const at = (place: Place | undefined): Definition[] =>
      candidates.filter(({ database, schema }) => database === place?.database && schema === place.schema);
    const searched = [
      ...[{ database: "temp", schema: "main" }, from, this.home].map(at),
      ...searchPath.map((entry) => at(candidates.find((candidate) => isNamedBy(entry, candidate)))),
      ...[from, this.home].map(inMainOf).map(at),
    ].find((found) => found.length > 0);
    // A qualifier reaches beyond the search path.
    const qualified =
      path.length > 1 ? at(candidates.find(({ database }) => database === this.home.database) ?? candidates[0]) : [];
    const found = searched ?? qualified;
    const isPlain = from === undefined && searchPath.length < 2 && searched !== undefined;
    return { found, guessed: found.length > 0 && found.length < candidates.length && !isPlain };
  }
}
