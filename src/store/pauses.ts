import { type RawBuilder, sql } from "kysely";
import type { Store } from "./schema.js";

export interface Pause<Time = Date> {
  /** Null for all sources. */
  source: string | null;
  since: Time;
  /** The name of the token that asked for it. */
  actor: string | null;
}

export const isPaused = (source: string): RawBuilder<boolean> =>
  sql`EXISTS (SELECT FROM prunewatch.pauses WHERE pauses.source IS NULL OR pauses.source = ${source})`;

export function covers(pauses: Pause[], source: string): boolean {
  return pauses.some((pause) => (pause.source ?? source) === source);
}

export function readPauses(store: Store): Promise<Pause[]> {
  return store.selectFrom("prunewatch.pauses").selectAll().orderBy("since").execute();
}

/** A pause that already stands keeps its time and actor. */
export async function pauseReruns(store: Store, source?: string, actor?: string): Promise<void> {
  await store
    .insertInto("prunewatch.pauses")
    .values({ source: source ?? null, actor: actor ?? null })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Without a source, it ends every pause. */
export async function resumeReruns(store: Store, source?: string): Promise<void> {
  const all = store.deleteFrom("prunewatch.pauses");
  await (source === undefined ? all : all.where("source", "=", source)).execute();
}
