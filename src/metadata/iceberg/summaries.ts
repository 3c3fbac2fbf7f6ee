import { formatValue } from "../auditor/format-value.js";
import { judgeBounds } from "../auditor/judge-bounds.js";
import { judgeRowCount } from "../auditor/judge-counts.js";
import type { Notebook, Objection } from "../auditor/notebook.js";
import { accumulate, nothingObserved, observeConstant } from "../auditor/observed.js";
import type { FieldSummary, ListedManifest, ManifestEntry } from "./manifests.js";
import type { PartitionField } from "./partitions.js";
import { boundsOf, tupleValue } from "./values.js";

/**
 * Holds what a manifest list says of a manifest against its live entries, which are held against the data in turn.
 * Engines skip whole manifests on it.
 */
export async function judgeSummaries(
  { counts, summaries }: ListedManifest,
  entries: ManifestEntry[],
  fields: PartitionField[],
  notebook: (column: string | null) => Notebook,
): Promise<void> {
  for (const status of ["added", "existing"] as const) {
    const own = entries.filter((entry) => entry.status === status);
    const actual = { files: own.length, rows: own.reduce((sum, { metrics }) => sum + metrics.rows, 0) };
    for (const unit of ["files", "rows"] as const) {
      const field = `${status}_${unit}_count` as const;
      notebook(null).record(judgeRowCount(field, counts[field] ?? actual[unit], actual[unit], unit));
    }
  }
  for (const field of fields) {
    const summary = summaries?.[field.index];
    if (summary) await notebook(field.column.name).judge("partitions", () => judgeSummary(summary, field, entries));
  }
}

function judgeSummary(
  { hasNull, hasNan, lower, upper }: FieldSummary,
  field: PartitionField,
  entries: ManifestEntry[],
): Objection[] {
  const type = field.transform.result;
  const observed = nothingObserved();
  for (const { tuple } of entries) accumulate(observed, observeConstant(tupleValue(tuple[field.index], type), 1));
  const named = (part: string): string => `partitions.${field.name}.${part}`;
  const denial = (kind: Objection["kind"], part: string, claimed: string, actual: string): Objection => ({
    kind,
    field: named(part),
    message: `the manifest has a partition that ${named(part)} rules out`,
    claimed,
    actual,
  });
  const bounds = boundsOf([named("lower_bound"), lower], [named("upper_bound"), upper], type);
  return [
    // NaN has a flag of its own here, and the witnesses are entries and not rows.
    ...judgeBounds(bounds, { ...observed, nans: 0 }, type).map(({ row, ...objection }) => objection),
    // Readers take a missing bound to mean that there are only nulls.
    ...(observed.min && !lower ? [denial("min", "lower_bound", "NULL", formatValue(observed.min.value, type))] : []),
    ...(observed.max && !upper ? [denial("max", "upper_bound", "NULL", formatValue(observed.max.value, type))] : []),
    ...(observed.nulls > 0 && !hasNull ? [denial("null_count", "contains_null", "false", "true")] : []),
    ...(observed.nans > 0 && hasNan === false ? [denial("null_count", "contains_nan", "false", "true")] : []),
  ];
}
