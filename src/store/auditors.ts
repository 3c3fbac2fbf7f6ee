import { sql } from "kysely";
import { storable } from "../core/text.js";
import type { Store } from "./schema.js";

/** Takes or renews the right to audit a source, so that of many reconcilers only one reads its files. */
export async function holdSource(store: Store, source: string, holder: string, seconds: number): Promise<boolean> {
  const { rows } = await sql`
    INSERT INTO prunewatch.auditors (source, holder, held_until)
    VALUES (${source}, ${holder}, now() + make_interval(secs => ${seconds}))
    ON CONFLICT (source) DO UPDATE SET holder = excluded.holder, held_until = excluded.held_until
    WHERE auditors.holder = excluded.holder OR auditors.held_until <= now() RETURNING source`.execute(store);
  return rows.length > 0;
}

export async function releaseSources(store: Store, holder: string): Promise<void> {
  await store.updateTable("prunewatch.auditors").set({ held_until: sql`now()` }).where("holder", "=", holder).execute();
}

export async function recordProgress(store: Store, source: string, waiting: number, problems: string[]): Promise<void> {
  await store
    .updateTable("prunewatch.auditors")
    .set({ surveyed_at: sql`now()`, waiting, problems: problems.map(storable) })
    .where("source", "=", source)
    .execute();
}
