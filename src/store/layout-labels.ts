import { sql } from "kysely";
import type { Store } from "./schema.js";

/** From `since` until the table's next label, spans that name no layout version get this one. */
export interface LayoutLabel {
  source: string;
  table_name: string;
  layout_version: string;
  since: Date;
  given_by: "configuration" | "cli" | "backfill";
}

export type NewLabel = Omit<LayoutLabel, "since"> & { since?: Date };

export function recordLabel(store: Store, label: NewLabel): Promise<LayoutLabel> {
  return store.insertInto("prunewatch.layout_labels").values(label).returningAll().executeTakeFirstOrThrow();
}

/** Only a change in the configuration is a new label: a restart must not undo one that was given since. */
export async function recordConfiguredLabel(store: Store, label: Omit<NewLabel, "given_by">): Promise<void> {
  const { source, table_name, layout_version } = label;
  await sql`
    WITH given AS (SELECT * FROM prunewatch.layout_labels WHERE source = ${source} AND table_name = ${table_name})
    INSERT INTO prunewatch.layout_labels (source, table_name, layout_version, since, given_by)
    SELECT ${source}, ${table_name}, ${layout_version},
      CASE WHEN EXISTS (SELECT FROM given) THEN now() ELSE 'epoch' END, 'configuration'
    WHERE ${layout_version} IS DISTINCT FROM (
      SELECT layout_version FROM given WHERE given_by = 'configuration' ORDER BY id DESC LIMIT 1)`.execute(store);
}

/** Newest first. */
export function readLabels(store: Store): Promise<LayoutLabel[]> {
  return store
    .selectFrom("prunewatch.layout_labels")
    .selectAll()
    .orderBy("since", "desc")
    .orderBy("id", "desc")
    .execute();
}
