import { RowEncoder } from "../../core/checksum/row-encoder.js";
import { count } from "../../core/format.js";
import { Inconclusive } from "../../core/verdict.js";
import type { Side } from "../../engines/engine.js";
import type { Runner } from "./runner.js";

/** Wide enough for a sum that was cast to a 32-bit float. Lost rows are ruled out before it is applied. */
const TOLERANCE = 1e-6;
const MAX_ROWS = 1_000_000;

interface SplitRow {
  /** A hash of all that is not a finite float. */
  exact: number;
  floats: number[];
}

class FloatSplitter extends RowEncoder {
  floats: number[] = [];

  override float(value: number): void {
    if (Number.isFinite(value)) this.floats.push(value);
    super.float(Number.isFinite(value) ? 0 : value);
  }
}

/** Whether both sides have the same rows but for rounding in their floats. */
export async function agreeWithinRounding(runner: Runner): Promise<boolean> {
  const pruned = await sortedRows(runner, "pruned");
  const reference = await sortedRows(runner, "reference");
  if (pruned.length !== reference.length) return false;
  // A sum that cancels to nearly nothing keeps the rounding of its terms, so error is weighed against the whole column.
  const scales: number[] = [];
  for (const { floats } of reference) {
    for (const [column, value] of floats.entries()) scales[column] = Math.max(scales[column] ?? 0, Math.abs(value));
  }
  const isClose = (value: number, column: number, other: number = Number.NaN): boolean =>
    Math.abs(value - other) <= TOLERANCE * (scales[column] ?? 0);
  return reference.every(
    ({ exact, floats }, row) =>
      pruned[row]?.exact === exact &&
      floats.every((value, column) => isClose(value, column, pruned[row]?.floats[column])),
  );
}

async function sortedRows(runner: Runner, side: Side): Promise<SplitRow[]> {
  const splitter = new FloatSplitter();
  const rows: SplitRow[] = [];
  const keep = (hash: Int32Array): void => {
    if (rows.length === MAX_ROWS) {
      throw new Inconclusive("over_budget", `Float aggregates are compared for at most ${count(MAX_ROWS, "row")}.`);
    }
    rows.push({ exact: (hash[0] as number) * 2 ** 21 + ((hash[1] as number) >>> 11), floats: splitter.floats });
    splitter.floats = [];
  };
  await runner.again(side, "as_written", keep, splitter);
  return rows.sort((a, b) => a.exact - b.exact || compareFloats(a.floats, b.floats));
}

/** At single precision, so that rounding in one column does not decide an order that the next column should. */
function compareFloats(a: number[], b: number[]): number {
  for (const [column, value] of a.entries()) {
    const difference = Math.fround(value) - Math.fround(b[column] ?? 0);
    if (difference) return difference;
  }
  return 0;
}
