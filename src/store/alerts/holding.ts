import { hash } from "node:crypto";
import { sql } from "kysely";
import type { AlertName } from "../../core/alert.js";
import { after } from "../after.js";
import { rowsOf } from "../rows-of.js";
import type { Store } from "../schema.js";

export interface Place {
  source: string;
  table_name: string | null;
}

type Keyed = Place & { key: string };

/** Records where an alert's condition holds now. `due` has held for `seconds`, and `ended` was due and is over. */
export async function recordHolding<Found extends Place>(
  transaction: Store,
  alert: AlertName,
  found: Found[],
  seconds: number,
): Promise<{ due: (Found & Keyed)[]; ended: Keyed[] }> {
  const keyOf = ({ source, table_name }: Place): string =>
    `${alert}:${hash("sha256", JSON.stringify([source, table_name])).slice(0, 16)}`;
  const holding = found.map((place) => ({ ...place, alert, key: keyOf(place) }));
  const rows = rowsOf("prunewatch.alerts", holding);
  const gone = await sql<Keyed & { announced: boolean }>`
    WITH added AS (
      INSERT INTO prunewatch.alerts (key, alert, source, table_name) SELECT key, alert, source, table_name FROM ${rows}
      ON CONFLICT DO NOTHING
    )
    DELETE FROM prunewatch.alerts WHERE alert = ${alert} AND key NOT IN (SELECT key FROM ${rows}) RETURNING *`.execute(
    transaction,
  );
  const due = await transaction
    .updateTable("prunewatch.alerts")
    .set({ announced: true })
    .where("alert", "=", alert)
    .where("announced", "=", false)
    .where("since", "<=", after(-seconds))
    .returning("key")
    .execute();
  return {
    due: holding.filter(({ key }) => due.some((row) => row.key === key)),
    ended: gone.rows.filter(({ announced }) => announced),
  };
}
