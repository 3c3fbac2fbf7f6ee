import type { RowVisitor } from "../../core/checksum/checksum.js";
import type { Run, Runner } from "./runner.js";

const INSIDE_A_TIE = -1;
const MODULUS = 2 ** 52;

/**
 * Whether the pruned rows are in the reference's order, up to ties; undefined if the ties cannot be told.
 *
 * The sort keys need not be in the result. But with ties broken first one way and then the other, the two results have
 * the same rows so far exactly where one key ends and the next begins. A sound order has those same rows there too.
 */
export async function orderAgrees(runner: Runner, reference: Run): Promise<boolean | undefined> {
  const soFar = new Float64Array(reference.rows);
  const forward = await runner.again(
    "reference",
    "settled",
    runningSums((row, sum) => {
      soFar[row] = sum;
    }),
  );
  const backward = await runner.again(
    "reference",
    "settled_in_reverse",
    runningSums((row, sum) => {
      if (soFar[row] !== sum) soFar[row] = INSIDE_A_TIE;
    }),
  );
  let agrees = true;
  const pruned = await runner.again(
    "pruned",
    "as_written",
    runningSums((row, sum) => {
      agrees &&= soFar[row] === INSIDE_A_TIE || soFar[row] === sum;
    }),
  );
  return [forward, backward, pruned].every(({ checksum }) => checksum === reference.checksum) ? agrees : undefined;
}

function runningSums(visit: (row: number, sum: number) => void): RowVisitor {
  let row = 0;
  let sum = 0;
  return (hash) => {
    sum = (sum + ((hash[0] as number) >>> 0) * 2 ** 20 + ((hash[1] as number) >>> 12)) % MODULUS;
    visit(row++, sum);
  };
}
