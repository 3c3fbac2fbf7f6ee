import type { AdviceRequest, MeasuredCandidate, Measurement, Recommendation } from "../../../core/advice.js";
import { isObject } from "../../../metadata/files/location.js";
import type { Column, Footers } from "../../../metadata/layout/footers.js";
import { targetFor } from "./original.js";
import { copyStatement, type Original, optimizeStatement } from "./statement.js";

/** Smaller differences are within what another choice of replays would give. */
export const MARGIN = 0.1;

const ARROW_SCHEMA = "ARROW:schema";

/** The first of the ranked candidates that changes no result, if it is worth a rewrite. */
export function choose(ranked: MeasuredCandidate[], current: Measurement): MeasuredCandidate | undefined {
  const best = ranked.find(({ changed }) => changed.length === 0);
  return best && best.bytes_read < (1 - MARGIN) * current.bytes_read ? best : undefined;
}

/** `lossy` are the columns that DuckDB does not read in full. */
export function recommend(
  best: MeasuredCandidate,
  { source, table }: AdviceRequest,
  { table: { format, root } }: Footers,
  original: Original,
  lossy: string[],
): Recommendation {
  if (format === "parquet" && lossy.length > 0) {
    const note = `There is no statement: DuckDB drops digits of ${lossy.join(", ")} when it reads them, so its copy would not hold the same rows. Write this layout with another tool.`;
    return { ...best, differences: [], statement: null, note };
  }
  if (format === "parquet") {
    const target = targetFor(source, table, root, best.order);
    const onS3 = " It needs DuckDB's httpfs extension. See first that nothing lies under the new prefix.";
    const note = `It writes a new folder and leaves the table alone. Point readers at it when it is done.${isObject(root) ? onS3 : ""}`;
    return { ...best, statement: copyStatement(original, best, target), note };
  }
  const note = "The figures are for files that DuckDB wrote. The table's own writer sizes its files and row groups.";
  return { ...best, differences: [], statement: format === "delta" ? optimizeStatement(root, best.order) : null, note };
}

/** DuckDB's own queries cannot tell most of these, since it reads both alike. */
export function differencesOf(copy: Footers, table: Footers): string[] {
  const pairs = table.columns.flatMap((before) => copy.columnsNamed(before.name).map((after) => ({ before, after })));
  const retyped = pairs
    .filter(({ before, after }) => before.typeName !== after.typeName)
    .map(({ before, after }) => `${before.name} from ${before.typeName} to ${after.typeName}`);
  const lost = (has: (column: Column) => unknown): string[] =>
    pairs.filter(({ before, after }) => has(before) && !has(after)).map(({ before }) => before.name);
  const keys = [...table.keys].filter((key) => !copy.keys.has(key));
  // Parquet itself knows only UTC.
  const zoned = table.columns.filter(
    ({ type }) => keys.includes(ARROW_SCHEMA) && type.name === "timestamp" && type.utc,
  );
  const sentence = (start: string, items: string[]): string[] =>
    items.length > 0 ? [`${start}: ${[...new Set(items)].join(", ")}.`] : [];
  return [
    ...sentence("DuckDB changes these types, which can lose precision", retyped),
    ...sentence("Only some files have these columns, and in a copy SELECT * shows them", table.patchyColumns),
    ...sentence(
      "These columns lose their page index",
      lost((column) => column.pageIndexes),
    ),
    ...sentence(
      "These columns lose their bloom filter",
      lost((column) => column.bloomFilters),
    ),
    ...sentence(
      "These columns become nullable",
      lost((column) => column.isRequired),
    ),
    ...sentence(
      "These nullable columns become required wherever they hold no NULL",
      lost((column) => !column.isRequired),
    ),
    ...sentence(
      "These columns lose their field id",
      lost((column) => column.hasFieldId),
    ),
    ...sentence("This key-value metadata is dropped", keys),
    ...sentence(
      "These columns lose any time zone that Arrow's schema gave them, and read as UTC",
      zoned.map(({ name }) => name),
    ),
  ];
}
