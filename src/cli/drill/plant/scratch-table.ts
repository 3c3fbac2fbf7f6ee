import { randomBytes } from "node:crypto";
import type { Source } from "../../../core/source.js";
import { Inconclusive } from "../../../core/verdict.js";
import type { Planted, Trial } from "./planter.js";

interface Recipe {
  table: string;
  /** They make the table, with one row where `n = 20`, and then spoil its metadata. */
  statements: string[];
  lost: Trial;
}

/** A recipe leans on a habit of the engine. A version that has lost it cannot be drilled, which is no fault. */
export async function plantInScratchTable(
  source: Source,
  run: (text: string) => Promise<unknown[]>,
  recipeFor: (name: string) => Recipe,
): Promise<Planted> {
  const { table, statements, lost } = recipeFor(`prunewatch_drill_${randomBytes(6).toString("hex")}`);
  const remove = async (): Promise<void> => {
    await run(`DROP TABLE IF EXISTS ${table}`);
  };
  try {
    for (const statement of statements) await run(statement);
    if ((await run(lost.sql)).length === lost.rows) throw new Inconclusive("refused", "The fault did not take.");
  } catch (error) {
    await remove().catch(() => {});
    throw error;
  }
  return { source, trials: [{ sql: `SELECT n FROM ${table} WHERE n = 20`, rows: 1 }, lost], remove };
}
