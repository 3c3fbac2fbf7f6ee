import { digestOf } from "../../store/backfills/ledger.js";
import type { Fault } from "../../store/backfills/schema.js";
import type { Baseline } from "./baseline.js";
import type { TableFile } from "./table-file.js";

export const partitionKey = ({ salt }: Baseline, { partition }: TableFile): string => digestOf(`${salt}${partition}`);

/**
 * Whether a file has to do with a fault: it lies in a partition that failed, or in a new one, where the fix may have
 * moved the rows. The other partitions are free to change. With no fault, every file does.
 */
export function concernOf(baseline: Baseline, fault: Fault | undefined): (file: TableFile) => boolean {
  if (!fault) return () => true;
  const [failed, old] = [new Set(fault.partitions), new Set(baseline.files.map(({ partition }) => partition))];
  return (file) => !old.has(file.partition) || failed.has(partitionKey(baseline, file));
}
