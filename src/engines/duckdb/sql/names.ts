import type { Definition, Place } from "../context.js";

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
    private readonly home: Place,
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
    const at = (place: Place | undefined): Definition[] =>
      candidates.filter(({ database, schema }) => database === place?.database && schema === place.schema);
    const searched = [{ database: "temp", schema: "main" }, from, this.home].map(at).find((found) => found.length > 0);
    const found = searched ?? at(candidates.find(({ schema }) => schema === "main") ?? candidates[0]);
    return { found, guessed: found.length < candidates.length && (!searched || from !== undefined) };
  }
}
