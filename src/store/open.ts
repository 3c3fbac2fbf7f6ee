import { Kysely, PostgresDialect } from "kysely";
import type { Schema, Store } from "./schema.js";

export type StoreLocation = { url: string } | { folder: string };

/** Connects, and does not migrate. `destroy()` closes the store. */
export async function openStore(location: StoreLocation): Promise<Store> {
  const pool =
    "url" in location
      ? await (await import("./server-pool.js")).openServerPool(location.url)
      : await (await import("./embedded/pool.js")).openEmbeddedPool(location.folder);
  const store = new Kysely<Schema>({ dialect: new PostgresDialect({ pool }) });
  // Kysely ends a pool only if it has used it.
  await store.connection().execute(async () => {});
  return store;
}
