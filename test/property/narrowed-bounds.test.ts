import { expect, test } from "vitest";
import { instrumentDuckDB, shutdown } from "../../src/client/index.js";
import { readVerifiedSpans } from "../../src/store/verified-spans.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";
import { connectTo, faults, plant, writeLake } from "./lake.js";
import { deterministicQuery, draw, SEED } from "./queries.js";

const scratch = scratchFolders();

/** The answer as text, rounded well above float noise. It owes nothing to the code under test. */
async function answer(connection, { sql, ordered }) {
  const round = (_, value) => (typeof value === "number" ? Number(value.toPrecision(7)) : value);
  try {
    const rows = (await connection.runAndReadAll(sql)).getRowsJson().map((row) => JSON.stringify(row, round));
    return (ordered ? rows : rows.sort()).join();
  } catch {
    return "failed";
  }
}

test("every answer that a narrowed bound changes is a mismatch", { timeout: 170_000 }, async () => {
  const root = scratch();
  writeLake(`${root}/sound`, SEED);
  const sound = await connectTo(`${root}/sound`);
  const service = await startCollector(scratch(), { sources: [sourceOf({ roots: [root] })] });
  const wrong = [];
  for (const [index, planted] of draw(faults, SEED, 30).entries()) {
    if (wrong.length >= 95) break;
    plant(`${root}/${index}`, planted);
    const connection = await connectTo(`${root}/${index}`);
    for (const query of draw(deterministicQuery, SEED + index, 70)) {
      const truth = await answer(sound, query);
      if ((await answer(connection, query)) === truth) continue;
      const db = instrumentDuckDB(connection, { url: service.url, layoutVersion: String(wrong.length) });
      wrong.push({ ...query, planted, isWrong: (await answer(db, query)) !== truth });
    }
  }
  await shutdown();
  await service.reconcile();
  const spans = await readVerifiedSpans(service.store).finally(service.stop);
  const results = spans
    .map(({ layout_version, verdict, reason, cause, detail }) => ({
      ...wrong[layout_version],
      verdict,
      reason,
      cause,
      detail,
    }))
    .filter(({ isWrong }) => isWrong);

  console.info(`${results.length} wrong answers of ${new Set(results.map(({ kind }) => kind)).size} kinds`);
  expect(spans).toHaveLength(wrong.length);
  expect(results.length).toBeGreaterThan(80);
  expect(results.filter(({ verdict }) => verdict !== "mismatch")).toEqual([]);
  expect(results.filter(({ cause }) => cause !== "metadata")).toEqual([]);
});
