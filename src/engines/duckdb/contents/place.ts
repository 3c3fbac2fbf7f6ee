import type { DuckDBConnection } from "@duckdb/node-api";
import { remember } from "../../../core/remember.js";
import { quoteIdentifier } from "../../../core/sql/quote.js";
import type { ColumnTypes, PartitionValues, Placement } from "../../content-reader.js";
import type { Predicate } from "./conditions.js";
import { literalOf, typeFor } from "./partition-values.js";

const NUMBER = '"number of the partition"';

/** Asks the conjuncts that name only a partition's columns. One that is not true puts all its rows outside. */
export async function placePartitions(
  connection: DuckDBConnection,
  { conjuncts }: Predicate,
  partitions: PartitionValues[],
  types: ColumnTypes,
): Promise<Placement[]> {
  const kinds = new Map<string, { names: string[]; rows: string[] }>();
  for (const [number, values] of partitions.entries()) {
    const entries = Object.entries(values);
    const casts = entries.map(
      ([name, text], place) => `CAST(col${place + 1} AS ${typeFor(name, text, types)}) AS ${quoteIdentifier(name)}`,
    );
    const kind = remember(kinds, [`col0 AS ${NUMBER}`, ...casts].join(", "), () => ({
      names: Object.keys(values),
      rows: [],
    }));
    kind.rows.push(`(${[number, ...Object.values(values).map(literalOf)].join(", ")})`);
  }
  const placements: Placement[] = [];
  for (const [items, { names, rows }] of kinds) {
    const known = conjuncts.filter(({ columns }) => columns.every((name) => names.includes(name)));
    const condition = known.map(({ sql }) => `(${sql})`).join(" AND ") || "true";
    const answers = await connection.runAndReadAll(
      `SELECT ${NUMBER}, (${condition}) IS TRUE FROM (SELECT ${items} FROM (VALUES ${rows.join(", ")}))`,
    );
    for (const [number, holds] of answers.getRows()) {
      placements[Number(number)] = !holds ? "outside" : known.length === conjuncts.length ? "inside" : "mixed";
    }
  }
  return placements;
}
