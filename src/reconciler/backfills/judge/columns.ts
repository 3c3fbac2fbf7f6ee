import type { ColumnChange } from "../../../core/backfill.js";
import { remember } from "../../../core/remember.js";
import type { MeasuredFile } from "../table-file.js";

function typesIn(files: MeasuredFile[]): Map<string, Set<string>> {
  const types = new Map<string, Set<string>>();
  for (const { columns = {} } of files) {
    for (const [column, type] of Object.entries(columns)) remember(types, column, () => new Set()).add(type);
  }
  return types;
}

/** How the columns of the backfill's files differ from those that they replace. What the table `had` elsewhere is not new. */
export function columnChanges(gone: MeasuredFile[], written: MeasuredFile[], had: MeasuredFile[]): ColumnChange[] {
  const [old, now, known] = [typesIn(gone), typesIn(written), typesIn(had)];
  if (now.size === 0 || [...gone, ...written].some(({ columns }) => !columns)) return [];
  const listed = (types: Set<string> | undefined): string | null => (types ? [...types].join(" or ") : null);
  const dropped = [...old.keys()].filter((column) => !now.has(column));
  const novel = [...now].filter(([column, types]) => [...types].some((type) => !known.get(column)?.has(type)));
  const changes = [...dropped, ...novel.map(([column]) => column)].map((column) => ({
    column,
    before: listed(known.get(column)),
    after: listed(now.get(column)),
  }));
  // A field within a column shows in that column's type.
  const renames = [...respellings(gone, written)].filter(([name]) => now.has(name.toLowerCase()));
  return [
    ...changes,
    ...renames.flatMap(([name, was]) => [
      { column: was, before: listed(old.get(name.toLowerCase())), after: null },
      { column: name, before: null, after: listed(now.get(name.toLowerCase())) },
    ]),
  ];
}

/** Of its columns, and of those that its folders name. */
export function spellingsOf({ spellings = [], path }: MeasuredFile): string[] {
  return [...spellings, ...(path.match(/(?<=^|\/)[^/=]+(?==[^/]*\/)/g) ?? [])];
}

/** Each name that the written files have in another letter case than those they replace, with the old one. */
export function respellings(gone: MeasuredFile[], written: MeasuredFile[]): Map<string, string> {
  const old = new Set(gone.flatMap(spellingsOf));
  const byLowerCase = new Map([...old].map((name) => [name.toLowerCase(), name]));
  const renames = new Map<string, string>();
  for (const name of written.flatMap(spellingsOf)) {
    const was = byLowerCase.get(name.toLowerCase());
    if (was !== undefined && !old.has(name)) renames.set(name, was);
  }
  return renames;
}
