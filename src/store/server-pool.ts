import type { PostgresPool } from "kysely";
import pg from "pg";
import { messageOf, UsageError } from "../core/errors.js";

const CONNECT_TIMEOUT_MS = 5000;

export async function openServerPool(url: string): Promise<PostgresPool> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new UsageError("DATABASE_URL must start with postgres://. Unset it to use the embedded store.");
  }
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "prunewatch",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    types,
  });
  // A lost connection also fails the query that was using it, or is replaced. Unheard, it would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  try {
    await pool.query("SELECT 1");
    return pool;
  } catch (error) {
    await pool.end();
    throw new UsageError(
      `Cannot connect to the Postgres in DATABASE_URL (${messageOf(error)}). Correct it, or unset it to use the embedded store.`,
    );
  }
}
