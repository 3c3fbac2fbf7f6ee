import pg from "pg";
import { SWITCHES } from "../../dist/engines/postgres/switches.js";
import { startPostgres } from "../../test/support/postgres-server.js";
import type { Contender } from "./contender.js";

export async function postgres(): Promise<Contender> {
  const { url, remove } = await startPostgres();
  const db = new pg.Client(url);
  await db.connect();
  await db.query(`CREATE TABLE events AS SELECT id, id % 100 AS tenant FROM generate_series(1, 5000000) id;
    CREATE INDEX ON events USING brin (id); SET max_parallel_workers_per_gather = 0`);
  await db.query("VACUUM ANALYZE events");
  const sql = "SELECT id, tenant FROM events WHERE id BETWEEN 2000000 AND 2000999";
  const off = SWITCHES.map((name) => `SET LOCAL ${name} = off;`).join("");
  return {
    source: { engine: "postgres", url },
    sql,
    bare: () => db.query(`${sql}; ${off} ${sql}`),
    stop: () => db.end().then(remove),
  };
}
