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
  return [...dropped, ...novel.map(([column]) => column)].map((column) => ({
    column,
    before: listed(known.get(column)),
    after: listed(now.get(column)),
  }));
}
