import { type RawBuilder, sql } from "kysely";
import type { TableName } from "../../core/backfill.js";
import { after } from "../after.js";
import { rowsOf } from "../rows-of.js";
import type { Store } from "../schema.js";

/** One reconciler's turn at a table. */
export interface Watch extends TableName {
  holder: string;
  /** The listing that the last turn dealt with. */
  snapshot: string | null;
}

export const isTable = ({ source, table_name }: TableName): RawBuilder<boolean> =>
  sql`source = ${source} AND table_name = ${table_name}`;

/** Asks for a turn at each table as soon as may be. */
export async function wakeTables(store: Store, tables: TableName[]): Promise<void> {
  await sql`
    INSERT INTO prunewatch.table_watches (source, table_name)
    SELECT source, table_name FROM ${rowsOf("prunewatch.table_watches", tables)} ORDER BY source, table_name
    ON CONFLICT (source, table_name) DO UPDATE SET due_at = now(), snapshot = NULL`.execute(store);
}

/** Takes the one of `tables` that has waited longest for its turn. */
export async function claimTable(
  store: Store,
  tables: TableName[],
  holder: string,
  leaseSeconds: number,
): Promise<Watch | undefined> {
  const { rows } = await sql<Watch>`
    UPDATE prunewatch.table_watches SET holder = ${holder}, held_until = ${after(leaseSeconds)}, due_at = NULL
    WHERE (source, table_name) = (
      SELECT source, table_name FROM prunewatch.table_watches
      WHERE greatest(held_until, due_at) <= now()
        AND (source, table_name) IN (SELECT source, table_name FROM ${rowsOf("prunewatch.table_watches", tables)})
      ORDER BY due_at NULLS FIRST LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING source, table_name, holder, snapshot`.execute(store);
  return rows[0];
}

function held(store: Store, watch: Watch) {
  return store.updateTable("prunewatch.table_watches").where(isTable(watch)).where("holder", "=", watch.holder);
}

export async function holdTable(store: Store, watch: Watch, seconds: number): Promise<void> {
  await held(store, watch)
    .set({ held_until: after(seconds) })
    .execute();
}

/** A table that was woken during the turn stays due, and is looked at afresh. */
export async function releaseTable(store: Store, watch: Watch, pauseSeconds: number): Promise<void> {
  await held(store, watch)
    .set({
      holder: null,
      held_until: after(0),
      due_at: sql`least(due_at, ${after(pauseSeconds)})`,
      snapshot: sql`CASE WHEN due_at IS NULL THEN ${watch.snapshot} END`,
    })
    .execute();
}

/** Whether any reconciler has had a turn at one of the source's tables lately. */
export async function isAttended(store: Store, source: string, seconds: number): Promise<boolean> {
  const watches = store.selectFrom("prunewatch.table_watches").select("source").where("source", "=", source);
  return (await watches.where("held_until", ">", after(-seconds)).limit(1).executeTakeFirst()) !== undefined;
}
