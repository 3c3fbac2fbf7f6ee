import { expect, test } from "vitest";
import { instrumentDuckDB, shutdown } from "../../src/client/index.js";
import { readVerifiedSpans } from "../../src/store/verified-spans.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";
import { connectTo, FILES, writeFacts, writeLake } from "./lake.js";
import { anyQuery, draw, SEED } from "./queries.js";

const scratch = scratchFolders();

const CHANGES = {
  nothing() {},
  append: (folder) => writeFacts(folder, FILES, SEED),
  rewrite: (folder) => writeFacts(folder, 1, SEED + 100),
  "append and rewrite"(folder) {
    writeFacts(folder, FILES + 1, SEED);
    writeFacts(folder, 0, SEED + 200);
  },
};

test("1,000 generated queries over sound, changing data raise no alarm", { timeout: 170_000 }, async () => {
  const folder = scratch();
  writeLake(folder, SEED);
  const service = await startCollector(scratch(), { sources: [sourceOf({ roots: [folder] })] });
  const drawn = draw(anyQuery, SEED, 1000);
  const queries = [];
  const db = instrumentDuckDB(await connectTo(folder), { url: service.url });
  for (const [name, change] of Object.entries(CHANGES)) {
    for (const query of drawn.splice(0, 250)) {
      queries.push({ ...query, change: name });
      await db.runAndReadAll(query.sql);
    }
    await shutdown();
    change(folder);
    await service.reconcile();
  }
  const spans = await readVerifiedSpans(service.store).finally(service.stop);
  const results = spans.map(({ verdict, basis, reason, detail, tolerance }, index) => ({
    ...queries[index],
    ...{ verdict, basis, reason, detail, tolerance },
  }));

  expect(results).toHaveLength(1000);
  expect(results.filter(({ verdict }) => verdict === "mismatch")).toEqual([]);
  expect(results.filter(({ reason }) => reason && reason !== "nondeterministic")).toEqual([]);
  const deterministic = results.filter((result) => result.deterministic);
  const decided = deterministic.filter(({ verdict }) => verdict === "match");
  console.info(`${decided.length} of ${deterministic.length} deterministic queries got a verdict`);
  expect(decided.length / deterministic.length).toBeGreaterThanOrEqual(0.95);

  const basesAfter = (name) => new Set(decided.filter(({ change }) => change === name).map(({ basis }) => basis));
  expect(basesAfter("append")).toContain("reported");
  expect(basesAfter("rewrite")).toEqual(new Set(["paired"]));
  expect(results.some(({ tolerance }) => tolerance)).toBe(true);
});
