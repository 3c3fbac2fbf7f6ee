import { sql } from "kysely";
import { after } from "./after.js";
import type { Store } from "./schema.js";

export type Job = "trends" | "thresholds" | "retention" | "statistics";

/** True for one caller in every `seconds`, however many processes ask. */
export async function takeTurn(store: Store, job: Job, seconds: number): Promise<boolean> {
  const { rows } = await sql`
    INSERT INTO prunewatch.turns VALUES (${job}, now())
    ON CONFLICT (job) DO UPDATE SET taken_at = now() WHERE turns.taken_at <= ${after(-seconds)} RETURNING job`.execute(
    store,
  );
  return rows.length > 0;
}

export async function wasTakenWithin(store: Store, job: Job, seconds: number): Promise<boolean> {
  const turn = store.selectFrom("prunewatch.turns").select("job").where("job", "=", job);
  return (await turn.where("taken_at", ">", after(-seconds)).execute()).length > 0;
}
