import { sql } from "kysely";
import type { Store } from "../schema.js";
import { takeTurn } from "../turns.js";

const DAY = 86_400;

/** Does what autovacuum does not: the spans as a whole on any store, and every table on the embedded one. */
export async function* tendTables(store: Store): AsyncGenerator<void> {
  const { rows } = await sql<{ name: string; is_littered: boolean }>`
    SELECT relid::regclass::text AS name, n_dead_tup > 500 + 0.1 * reltuples AS is_littered
    FROM pg_stat_user_tables JOIN pg_class ON oid = relid
    WHERE version() LIKE '%PGlite%' AND relkind = 'r' AND greatest(n_dead_tup, n_mod_since_analyze) > 500 + 0.1 * reltuples`.execute(
    store,
  );
  for (const { name, is_littered } of rows) {
    if (is_littered) await sql`VACUUM ${sql.raw(name)}`.execute(store);
    yield await analyze(store, name);
  }
  if (await takeTurn(store, "statistics", DAY)) await analyze(store, "prunewatch.spans");
}

/** A tenth of the usual sample, since the embedded store answers nobody meanwhile, and no partition can be added. */
function analyze(store: Store, table: string): Promise<void> {
  return store.transaction().execute(async (transaction) => {
    await sql`SET LOCAL default_statistics_target = 10`.execute(transaction);
    await sql`ANALYZE (SKIP_LOCKED) ${sql.raw(table)}`.execute(transaction);
  });
}
