import type { Objection } from "./notebook.js";
import type { Observed } from "./observed.js";

export function judgeRowCount(field: string, claimed: number, actual: number, unit = "rows"): Objection[] {
  return claimed === actual ? [] : [{ kind: "row_count", ...miscount(field, claimed, actual, unit) }];
}

export function judgeNullCount(field: string, claimed: number | undefined, observed: Observed): Objection[] {
  const { nulls, emptyLists, nullElements, nullRow } = observed;
  // The format leaves open whether null lists and empty lists count, and writers differ.
  if (!isStated(claimed) || [nulls, nulls - emptyLists, nullElements].includes(claimed)) return [];
  return [
    { kind: "null_count", ...miscount(field, claimed, nulls, "nulls"), row: claimed < nulls ? nullRow : undefined },
  ];
}

export function judgeNanCount(field: string, claimed: number | undefined, { nans, nanRow }: Observed): Objection[] {
  if (!isStated(claimed) || claimed === nans) return [];
  return [{ kind: "null_count", ...miscount(field, claimed, nans, "NaNs"), row: claimed < nans ? nanRow : undefined }];
}

/** Some writers put -1 for a count that they do not know. */
function isStated(count: number | undefined): count is number {
  return count !== undefined && count >= 0;
}

function miscount(field: string, claimed: number, actual: number, unit: string): Omit<Objection, "kind"> {
  const message = `there are ${actual > claimed ? "more" : "fewer"} ${unit} than ${field} says`;
  return { field, message, claimed: String(claimed), actual: String(actual) };
}
