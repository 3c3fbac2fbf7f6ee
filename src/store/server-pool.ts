import { finished } from "node:stream/promises";
import type { PostgresPool, PostgresPoolClient } from "kysely";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { messageOf, UsageError } from "../core/errors.js";
import { isCopy } from "./binary-copy.js";

const CONNECT_TIMEOUT_MS = 5000;
const MAX_CONNECTIONS = 16;
const KEEP_ALIVE_MS = 10_000;

export async function openServerPool(url: string): Promise<PostgresPool> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new UsageError("DATABASE_URL must start with postgres://. Unset it to use the embedded store.");
  }
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    max: MAX_CONNECTIONS,
    application_name: "prunewatch",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    // A server that vanishes, as in a failover, would otherwise leave its queries waiting for ever.
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    types,
    // Compiling a query takes longer than it ever saves.
    onConnect: (client) => client.query("SET jit = off"),
  });
  // A lost connection also fails the query that was using it, or is replaced. Unheard, it would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  try {
    await requireUsable(pool);
  } catch (error) {
    await pool.end();
    throw error;
  }
  return { connect: async () => clientOf(await pool.connect()), end: () => pool.end() };
}

/** In an encoding that lacks a character, one span would fail every request in its commit. SQL_ASCII takes any bytes. */
async function requireUsable(pool: pg.Pool): Promise<void> {
  const { rows } = await pool.query<{ server_encoding: string }>("SHOW server_encoding").catch((error: unknown) => {
    throw new UsageError(
      `Cannot connect to the Postgres in DATABASE_URL (${messageOf(error)}). Correct it, or unset it to use the embedded store.`,
    );
  });
  const encoding = rows[0]?.server_encoding;
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new UsageError(
      `The database in DATABASE_URL has the encoding ${encoding}. Create one with ENCODING 'UTF8' TEMPLATE template0.`,
    );
  }
}

function clientOf(client: pg.PoolClient): PostgresPoolClient {
  const query = async (sql: string, parameters: unknown[]): Promise<object> => {
    if (!isCopy(sql)) return client.query(sql, parameters);
    await finished(client.query(copyFrom(sql)).end(parameters[0]));
    return {};
  };
  return { query: query as PostgresPoolClient["query"], release: () => client.release() };
}
