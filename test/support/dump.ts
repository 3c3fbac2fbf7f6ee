import { sql } from "kysely";

/** Every row of every table of the store, as text. `schema_to_xml` fails on an infinite timestamp. */
export async function dumpOf(store) {
  const { rows } = await sql`
    SELECT query_to_xml(format('SELECT whole::text FROM %I.%I AS whole', schemaname, tablename), true, false, '')::text
    FROM pg_tables WHERE schemaname IN ('prunewatch', 'prunewatch_private')`.execute(store);
  return JSON.stringify(rows);
}
