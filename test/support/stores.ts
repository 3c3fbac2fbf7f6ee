import { randomUUID } from "node:crypto";
import { cpSync } from "node:fs";
import pg from "pg";
import { inject } from "vitest";

/** An empty store of the kind that this run tests: a new database on the server, or a new embedded folder. */
export async function newStoreLocation(folder) {
  const server = inject("postgresUrl");
  if (!server) {
    cpSync(inject("embeddedTemplate"), folder, { recursive: true });
    return { folder };
  }
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  const client = new pg.Client(server);
  await client.connect();
  await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
  return { url: new URL(name, server).href };
}
