import { sql } from "kysely";
import type { Store } from "../schema.js";
import type { SignalRow } from "./tables.js";

export interface Total {
  name: string;
  source: string;
  detail: string;
  amount: number;
}

/** All that a scrape reads. None of it grows with the number of spans. */
export async function readFigures(store: Store): Promise<{ totals: Total[]; signals: SignalRow[] }> {
  const totals = await store
    .selectFrom("prunewatch.totals")
    .select(["name", "source", "detail", sql<number>`sum(amount)::double precision`.as("amount")])
    .groupBy(["name", "source", "detail"])
    .execute();
  return { totals, signals: await store.selectFrom("prunewatch_views.signals").selectAll().execute() };
}
