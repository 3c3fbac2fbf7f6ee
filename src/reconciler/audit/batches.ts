import { type AuditUnit, sizeOf } from "./unit.js";

const MAX_BYTES = 64 * 2 ** 20;
const MAX_UNITS = 500;

/** Groups units, in their order, into batches that share a root and a summary and that take about a second. */
export function batchesOf(units: AuditUnit[]): AuditUnit[][] {
  const batches: AuditUnit[][] = [];
  const open = new Map<string, { units: AuditUnit[]; bytes: number; paths: Set<string | undefined> }>();
  for (const unit of units) {
    const kind = `${unit.root}\n${unit.summary?.path}`;
    let batch = open.get(kind);
    // Results go by path, and two versions of a table may say different things of one file.
    const isRepeat = unit.file && batch?.paths.has(unit.file.path);
    if (!batch || isRepeat || batch.bytes >= MAX_BYTES || batch.units.length === MAX_UNITS) {
      batch = { units: [], bytes: 0, paths: new Set() };
      open.set(kind, batch);
      batches.push(batch.units);
    }
    batch.units.push(unit);
    batch.paths.add(unit.file?.path);
    batch.bytes += sizeOf(unit);
  }
  return batches;
}
