import { type RawBuilder, sql } from "kysely";
import type { Cause } from "../../core/verdict.js";
import type { Store } from "../schema.js";
import { addEvent } from "./raise.js";

/** An open incident, as it was before the look for its fix began. Ages are in milliseconds, by the store's clock. */
export interface Unresolved {
  id: number;
  revision: number;
  source: string;
  subject: string;
  cause: Cause;
  flawed_columns: string[];
  open_because: string | null;
  age: number;
  files: { key: string; path: string; gone_for: number | null }[];
}

/** What a look for the fix found: the evidence of it, or why the incident stays open. */
export type Progress = { fixed: string } | { open: string };

const since = (column: string): RawBuilder<number> => sql`1000 * date_part('epoch', now() - ${sql.ref(column)})`;

const UNRESOLVED = sql`
  id, revision, source, subject, cause, flawed_columns, open_because, ${since("first_seen_at")} AS age,
  (SELECT coalesce(json_agg(json_build_object('key', key, 'path', path, 'gone_for', ${since("gone_at")})), '[]')
    FROM prunewatch.incident_files WHERE incident_id = id) AS files`;

export async function readUnresolved(store: Store, source: string): Promise<Unresolved[]> {
  const { rows } = await sql<Unresolved>`
    SELECT ${UNRESOLVED} FROM prunewatch.incidents WHERE source = ${source} AND resolved_at IS NULL`.execute(store);
  return rows;
}

export async function hasUnresolved(store: Store, source: string): Promise<boolean> {
  const { rows } =
    await sql`SELECT FROM prunewatch.incidents WHERE source = ${source} AND resolved_at IS NULL LIMIT 1`.execute(store);
  return rows.length > 0;
}

/** Takes an incident that is due another look, and keeps it from other reconcilers for `seconds`. */
export async function claimRecheck(store: Store, sources: string[], seconds: number): Promise<Unresolved | undefined> {
  const { rows } = await sql<Unresolved>`
    UPDATE prunewatch.incidents SET recheck_at = now() + make_interval(secs => ${seconds})
    WHERE id = (
      SELECT id FROM prunewatch.incidents WHERE resolved_at IS NULL AND recheck_at <= now() AND source = ANY (${sources})
      ORDER BY recheck_at LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING ${UNRESOLVED}`.execute(store);
  return rows[0];
}

export async function recheckIn(store: Store, id: number, seconds: number): Promise<void> {
  await sql`UPDATE prunewatch.incidents SET recheck_at = now() + make_interval(secs => ${seconds}) WHERE id = ${id}`.execute(
    store,
  );
}

/** A fix does not count if more evidence of the fault has come since `incident` was read. */
export async function recordProgress(store: Store, incident: Unresolved, progress: Progress): Promise<void> {
  const { id, revision } = incident;
  const unresolved = (db: Store) =>
    db.updateTable("prunewatch.incidents").where("id", "=", id).where("resolved_at", "is", null);
  if ("open" in progress) {
    if (progress.open !== incident.open_because) await unresolved(store).set({ open_because: progress.open }).execute();
    return;
  }
  await store.transaction().execute(async (transaction) => {
    const resolved = await unresolved(transaction)
      .set({ resolved_at: sql`now()`, resolution: progress.fixed, open_because: null })
      .where("revision", "=", revision)
      .returning("id")
      .executeTakeFirst();
    if (resolved) await addEvent(transaction, id, "resolved", progress.fixed);
  });
}
