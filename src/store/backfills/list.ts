import type { Store } from "../schema.js";
import type { BackfillRow, UndeclaredRow } from "./schema.js";

const LISTED = 100;

export interface BackfillList {
  backfills: BackfillRow[];
  undeclared: UndeclaredRow[];
}

/** The newest of each. */
export async function listBackfills(store: Store): Promise<BackfillList> {
  return {
    backfills: await store
      .selectFrom("prunewatch_views.backfills")
      .selectAll()
      .orderBy("begun_at", "desc")
      .limit(LISTED)
      .execute(),
    undeclared: await store
      .selectFrom("prunewatch_views.undeclared_changes")
      .selectAll()
      .orderBy("entry", "desc")
      .limit(LISTED)
      .execute(),
  };
}
