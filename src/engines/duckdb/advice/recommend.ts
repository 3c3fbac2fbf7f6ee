import type { AdviceRequest, MeasuredCandidate, Measurement, Recommendation } from "../../../core/advice.js";
import type { Footers } from "../../../metadata/layout/footers.js";
import { targetFor } from "./original.js";
import { copyStatement, type Original, optimizeStatement } from "./statement.js";

/** Smaller differences are within what another choice of replays would give. */
export const MARGIN = 0.1;

/** The first of the ranked candidates that changes no result, if it is worth a rewrite. */
export function choose(ranked: MeasuredCandidate[], current: Measurement): MeasuredCandidate | undefined {
  const best = ranked.find(({ changed }) => changed.length === 0);
  return best && best.bytes_read < (1 - MARGIN) * current.bytes_read ? best : undefined;
}

export function recommend(
  best: MeasuredCandidate,
  { source, table }: AdviceRequest,
  { table: { format, root } }: Footers,
  original: Original,
  losses: string[],
): Recommendation {
  if (format === "parquet") {
    const target = targetFor(source, table, root, best.order);
    const notes = [
      "It writes a new folder and leaves the table alone. Point readers at it when it is done.",
      ...losses,
    ];
    return { ...best, statement: copyStatement(original, best, target), notes };
  }
  const notes = ["The figures are for files that DuckDB wrote. The table's own writer sizes its files and row groups."];
  return { ...best, statement: format === "delta" ? optimizeStatement(root, best.order) : null, notes };
}

/** What the table has that a copy by DuckDB lacks, though DuckDB's own queries cannot tell. */
export function lossesIn(copy: Footers, table: Footers): string[] {
  const retyped = table.columns.flatMap(({ name, typeName }) => {
    const [written] = copy.columnsNamed(name);
    return written && written.typeName !== typeName ? `${name} as ${written.typeName}, not ${typeName}` : [];
  });
  const lost = (aid: "pageIndexes" | "bloomFilters"): string[] =>
    table.columns
      .filter((column) => column[aid] > 0 && !copy.columnsNamed(column.name)[0]?.[aid])
      .map(({ name }) => name);
  return Object.entries({
    "": retyped,
    "no page index for ": lost("pageIndexes"),
    "no bloom filter for ": lost("bloomFilters"),
  })
    .filter(([, items]) => items.length > 0)
    .map(([what, items]) => `DuckDB writes ${what}${items.join(what ? ", " : "; ")}.`);
}
