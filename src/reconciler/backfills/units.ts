import { reportName } from "../../metadata/files/location.js";
import { readUnsoundAudits } from "../../store/backfills/files.js";
import type { AuditUnit } from "../audit/unit.js";
import type { OpenBackfill } from "./baseline.js";
import type { ListedFile, Listing } from "./child/list.js";
import type { Desk } from "./desk.js";
import type { Scope } from "./scope.js";

/** `file` is the data file that the unit is about. A summary as a whole has none. */
export interface PlacedUnit {
  unit: AuditUnit;
  file: ListedFile | undefined;
}

/**
 * What is new since `begin` about the files that the backfill `answersFor`, and what is known to be unsound inside its
 * scope: a second try that leaves such a file as it was has not mended it.
 */
export async function unitsToAudit(
  { store, source }: Desk,
  backfill: OpenBackfill,
  scope: Scope,
  { files, units }: Listing,
  answersFor: (file: ListedFile) => boolean,
): Promise<PlacedUnit[]> {
  const [old, unsound] = [new Set(backfill.audits), await readUnsoundAudits(store, source.name)];
  const byPath = new Map(files.map((file) => [file.path, file]));
  return units
    .map((unit) => ({
      unit,
      file: byPath.get(unit.file ? reportName(unit.root, unit.file.path) : (unit.noted?.name ?? "")),
    }))
    .filter(({ unit: { key }, file }) => {
      if (file && !answersFor(file)) return false;
      return !old.has(key) || (unsound.has(key) && (!file || scope.placementOf(file) !== "outside"));
    });
}
