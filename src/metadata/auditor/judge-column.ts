import type { ColumnClaims } from "./file-claims.js";
import { judgeBounds } from "./judge-bounds.js";
import { judgeNanCount, judgeNullCount, judgeRowCount } from "./judge-counts.js";
import type { Objection } from "./notebook.js";
import type { Observed } from "./observed.js";

/** Holds a log's statistics of a column against its values in the whole file. */
export function judgeColumn(claims: ColumnClaims, observed: Observed): Objection[] {
  const { column, nans, values } = claims;
  const type = column.field.type?.meaning;
  return [
    ...(type && observed.nulls < observed.values ? judgeBounds(claims, observed, type) : []),
    ...judgeNulls(claims, observed),
    ...(nans ? judgeNanCount(nans.field, nans.value, observed) : []),
    ...(values ? judgeRowCount(values.field, values.value, observed.values, "values") : []),
  ];
}

function judgeNulls({ nulls, allNullAt }: ColumnClaims, observed: Observed): Objection[] {
  if (!nulls) return [];
  const saysAll = nulls.value === allNullAt;
  const holds = saysAll ? observed.nulls === observed.rows : allNullAt !== undefined && nulls.value > 0;
  return holds ? [] : judgeNullCount(nulls.field, nulls.value, observed);
}
