import { context } from "@opentelemetry/api";
import type { ClientOptions } from "../options.js";
import { overriding } from "../overriding.js";
import { Connection, type PgClient } from "./connection.js";

type Connected = (error: Error | undefined, client?: PgClient, release?: unknown) => void;

/** The slice of `pg.Pool` that is used. Its `query` goes through its `connect`. */
interface PgPool {
  connect(callback: Connected): void;
  idleCount: number;
}

/** A pool that works as the given `pg.Pool` does, and sends a span for each query. Kysely takes it as it is. */
export function instrumentPg<Pool extends object>(pool: Pool, options: ClientOptions = {}): Pool {
  const original = pool as PgPool;
  if (typeof original.connect !== "function" || !("idleCount" in original)) {
    throw new TypeError("instrumentPg takes a pg.Pool.");
  }
  const connections = new WeakMap<PgClient, Connection>();
  const checkOut = (callback: Connected): void =>
    original.connect((error, client, release) => {
      if (error || !client) return callback(error, client, release);
      const known = connections.get(client);
      if (known) return callback(error, known.wrapped, release);
      const connection = new Connection(client, options);
      connections.set(client, connection);
      connection.readSession(() => callback(error, connection.wrapped, release));
    });
  return overriding(pool, {
    connect(callback?: Connected): Promise<unknown> | undefined {
      if (!callback)
        return new Promise((resolve, reject) => checkOut((error, client) => (error ? reject(error) : resolve(client))));
      // The pool calls back from whichever request freed the connection, and the span's parent must be this one's.
      checkOut(context.bind(context.active(), callback));
      return undefined;
    },
  });
}
