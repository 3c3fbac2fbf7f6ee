import { type RawBuilder, sql } from "kysely";
import type { Source } from "../core/source.js";
import type { Store } from "./schema.js";

// A leaky bucket for each source, which all reconcilers fill: their rerun time drains from it at `budget.share`.

const level = ({ budget }: Source): RawBuilder<number> =>
  sql`greatest(0, rerun_time.spent_seconds - ${budget.share} * date_part('epoch', now() - rerun_time.as_of))`;

/** The seconds by which the source's reruns are ahead of their share. */
export async function readTimeAhead(store: Store, source: Source): Promise<number> {
  const { rows } = await sql<{ seconds: number }>`
    SELECT ${level(source)} AS seconds FROM prunewatch.rerun_time WHERE source = ${source.name}`.execute(store);
  return rows[0]?.seconds ?? 0;
}

export async function spendTime(store: Store, source: Source, seconds: number): Promise<void> {
  await sql`
    INSERT INTO prunewatch.rerun_time VALUES (${source.name}, ${seconds}, now())
    ON CONFLICT (source) DO UPDATE SET spent_seconds = ${level(source)} + excluded.spent_seconds, as_of = now()`.execute(
    store,
  );
}
