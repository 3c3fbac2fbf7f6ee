import { sql } from "kysely";
import type { Store } from "../schema.js";
import { addEvent } from "./raise.js";

export type Muting = { note: string; actor?: string } & (
  | { kind: "acknowledged" | "unmuted" }
  | { kind: "silenced"; seconds: number }
);

/** Each kind replaces the one before. False if there is no such open incident. */
export function muteIncident(store: Store, id: number, muting: Muting): Promise<boolean> {
  return store.transaction().execute(async (transaction) => {
    const found = await transaction
      .updateTable("prunewatch.incidents")
      .set({
        acknowledged_at: muting.kind === "acknowledged" ? sql`now()` : null,
        silenced_until: muting.kind === "silenced" ? sql`now() + make_interval(secs => ${muting.seconds})` : null,
      })
      .where("id", "=", id)
      .where("resolved_at", "is", null)
      .returning("id")
      .executeTakeFirst();
    if (found) await addEvent(transaction, id, muting.kind, muting.note, muting.actor);
    return found !== undefined;
  });
}
