import { sql } from "kysely";
import type { Source } from "../core/source.js";
import { rowsOf } from "./rows-of.js";
import type { Store } from "./schema.js";

/** From `since` until the table's next label, spans that name no layout version get this one. */
export interface LayoutLabel {
  source: string;
  table_name: string;
  layout_version: string;
  since: Date;
  given_by: "configuration" | "cli" | "backfill" | "commit";
}

export type NewLabel = Omit<LayoutLabel, "since"> & { since?: Date };

export function recordLabel(store: Store, label: NewLabel): Promise<LayoutLabel> {
  return store.insertInto("prunewatch.layout_labels").values(label).returningAll().executeTakeFirstOrThrow();
}

/** Only a change in the configuration is a new label: a restart must not undo one that was given since. */
export async function recordConfiguredLabels(store: Store, sources: Map<string, Source>): Promise<void> {
  for (const { name, tables } of sources.values()) {
    for (const [table, { layoutVersion }] of Object.entries(tables)) {
      if (layoutVersion !== undefined) await recordConfiguredLabel(store, name, table, layoutVersion);
    }
  }
}

/** A table's very first label also holds for the queries that ran before it. */
async function recordConfiguredLabel(
  store: Store,
  source: string,
  table_name: string,
  layout_version: string,
): Promise<void> {
  await sql`
    WITH given AS (SELECT * FROM prunewatch.layout_labels WHERE source = ${source} AND table_name = ${table_name})
    INSERT INTO prunewatch.layout_labels (source, table_name, layout_version, since, given_by)
    SELECT ${source}, ${table_name}, ${layout_version},
      CASE WHEN EXISTS (SELECT FROM given) THEN now() ELSE 'epoch' END, 'configuration'
    WHERE ${layout_version} IS DISTINCT FROM (
      SELECT layout_version FROM given WHERE given_by = 'configuration' ORDER BY id DESC LIMIT 1)`.execute(store);
}

export type CommitLabel = Pick<LayoutLabel, "table_name" | "layout_version" | "since">;

/**
 * Labels tables with the commits that rearranged them, once for each. A configured label describes the table as
 * prunewatch found it, so what was committed before then does not replace it.
 */
export async function recordCommitLabels(store: Store, source: string, labels: CommitLabel[]): Promise<void> {
  await sql`
    INSERT INTO prunewatch.layout_labels (source, table_name, layout_version, since, given_by)
    SELECT ${source}, table_name, layout_version, since, 'commit' FROM ${rowsOf("prunewatch.layout_labels", labels)} AS seen
    WHERE NOT EXISTS (
        SELECT FROM prunewatch.layout_labels WHERE source = ${source} AND table_name = seen.table_name AND since = 'epoch')
      OR since > (SELECT min(audited_at) FROM prunewatch.file_audits WHERE source = ${source} AND table_name = seen.table_name)
    ON CONFLICT DO NOTHING`.execute(store);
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

/** The labels that can hold at `from` or later, newest first. A table that compacts itself gathers many older ones. */
export async function readLabelsFrom(store: Store, from: Date): Promise<LayoutLabel[]> {
  const { rows } = await sql<LayoutLabel>`
    (SELECT * FROM prunewatch.layout_labels WHERE since > ${from})
    UNION ALL
    (SELECT DISTINCT ON (source, table_name) * FROM prunewatch.layout_labels WHERE since <= ${from}
      ORDER BY source, table_name, since DESC, id DESC)
    ORDER BY since DESC, id DESC`.execute(store);
  return rows;
}
