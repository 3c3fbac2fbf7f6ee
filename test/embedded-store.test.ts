import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { sql } from "kysely";
import { expect, test, vi } from "vitest";
import { openStore } from "../src/store/open.js";
import { cli } from "./support/cli.js";
import { scratchFolders } from "./support/scratch.js";
import { newStoreLocation } from "./support/stores.js";

const scratch = scratchFolders();

test("every commit is synced to the disk", async () => {
  const store = await openStore(await newStoreLocation(scratch()));
  await sql`CREATE TABLE n (i integer)`.execute(store);
  const fsync = vi.spyOn(fs, "fsyncSync");
  syncBuiltinESMExports();
  for (let commit = 1; commit <= 5; commit++) {
    await sql`INSERT INTO n VALUES (1)`.execute(store);
    expect(fsync.mock.calls.length).toBeGreaterThanOrEqual(commit);
  }
  await store.destroy();
});

test("a folder that is in use is refused, from this process or another, until it is closed", async () => {
  const location = await newStoreLocation(scratch());
  const store = await openStore(location);
  await expect(openStore(location)).rejects.toThrow(/Another prunewatch is using/);
  const migrate = () => cli(["migrate", "--data-dir", location.folder]);
  expect(await migrate()).toMatchObject({ code: 2, stderr: expect.stringMatching(/^prunewatch: Another .*\n$/) });
  await store.destroy();
  expect(await migrate()).toMatchObject({ code: 0, stdout: expect.stringContaining("Applied 0001") });
});
