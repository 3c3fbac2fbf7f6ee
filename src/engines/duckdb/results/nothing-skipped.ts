import { Inconclusive } from "../../../core/verdict.js";
import { hasPushedFilter, type Operator, type Profile, parquetScansOf, storedScansOf } from "./profile.js";

export function requireNothingSkipped(profile: Profile, readsFiles: boolean): void {
  const answeredFromMetadata = !profile.operator && readsFiles;
  const skips = (scan: Operator): boolean =>
    hasPushedFilter(scan) || scan.row_groups_scanned !== scan.total_row_groups_to_scan;
  // A stored table's total takes in the groups that a LIMIT never reached.
  if (answeredFromMetadata || parquetScansOf(profile).some(skips) || storedScansOf(profile).some(hasPushedFilter)) {
    throw new Inconclusive("reference_pruned", "The engine's counters show that the reference run skipped data.");
  }
}
