import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { readLabels } from "../../../src/store/layout-labels.js";
import { cli } from "../../support/cli.js";
import { python } from "../../support/lake.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { startWhole } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";

const BOXES = [
  "SELECT count(*) FROM events WHERE x BETWEEN 10 AND 100 AND y BETWEEN 300 AND 400",
  "SELECT sum(id) FROM events e WHERE e.x > 900 AND 100 > y",
];

/** Has deltalake write a shuffled table at `path` and Z-order it, as a backfill that the command line declares. */
export async function expectZOrderToPass(path, folder, options = {}) {
  const deltalake = (code) => python("delta", `from deltalake import *\n${code}`, { path, options });
  // deltalake orders the bits within a byte from the lowest up, so its Z-order sets apart only values 256 apart.
  await deltalake(`
import random
ids = random.Random(8).sample(range(65536), 65536)
for part in range(8):
    own = ids[part::8]
    write_deltalake(path, pa.table({"id": own, "x": [i % 256 * 4 for i in own], "y": [i // 256 * 4 for i in own]}), mode="append", storage_options=options)`);
  const { url, store, stop } = await startWhole(folder, { sources: [sourceOf({ tables: { events: path } })] });
  onTestFinished(stop);
  await sendSpans(
    url,
    BOXES.map((sql) => jsonSpan({ "db.query.text": sql })),
  );
  const backfill = (...args) => cli(["backfill", ...args, "--url", url]);

  const declaration = [
    "--source",
    "lake",
    "--table",
    "events",
    "--by",
    "ann",
    "--reason",
    "Z-order",
    "--expect-unchanged",
  ];
  expect(await backfill("begin", "z", ...declaration)).toMatchObject({ code: 0 });
  await deltalake(`
small = WriterProperties(max_row_group_size=2048, write_batch_size=1024)
DeltaTable(path, storage_options=options).optimize.z_order(["x", "y"], target_size=20_000, writer_properties=small)`);
  expect(await backfill("end", "z")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Candidate files.*\n +8 of 8 → \d of /),
  });

  const report = JSON.parse((await backfill("report", "z", "--json")).stdout);
  expect(report).toMatchObject({ state: "passed", before: { table_version: "7" }, after: { table_version: "8" } });
  expect(report.queries).toHaveLength(BOXES.length);
  for (const {
    verdict,
    candidate_files: { before, after },
  } of report.queries) {
    expect([verdict, before]).toEqual(["match", { candidates: 8, files: 8 }]);
    expect(after.candidates).toBeGreaterThan(0);
    expect(after.candidates).toBeLessThanOrEqual(4);
  }
  await backfill("report", "z", "--html", join(folder, "z.html"));
  expect(readFileSync(join(folder, "z.html"), "utf8")).toContain("8 of 8 →");

  const label = { table_name: "events", layout_version: "OPTIMIZE at 8", given_by: "commit" };
  await vi.waitFor(async () => expect(await readLabels(store)).toMatchObject([label]), { timeout: 30_000 });
}
