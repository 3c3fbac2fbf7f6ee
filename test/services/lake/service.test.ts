import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { Auditor } from "../../../src/reconciler/audit/auditor.js";
import { readStatus } from "../../../src/store/status.js";
import { add, commit, header } from "../../support/delta-log.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { writeTable } from "../../support/parquet.js";
import { scratchFolders } from "../../support/scratch.js";
import { byName, quiet, startCollector } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";

const scratch = scratchFolders();
const root = scratch();
for (const name of ["a", "b"]) writeTable(join(root, name), { k: ["INT32", [1, 2]], v: ["INT32", [1, 2]] }, 2);
commit(root, 0, [...header({ k: "integer", v: "integer" }), add("a", { maxValues: { v: 2 } })]);

const source = sourceOf({ tables: { orders: root } });
const { url, store, stop, reconcile } = await startCollector(scratch(), { sources: [source] });
const auditor = new Auditor(store, byName([source]), quiet, 50);
afterAll(() => auditor.stop().then(stop));

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
const untilAudit = (expected) => until(async () => expect((await readStatus(store)).audit).toMatchObject(expected));
const spanAt = (version, attributes = {}) =>
  jsonSpan({ "db.system.name": "duckdb", "prunewatch.snapshot": `orders=delta:${version}`, ...attributes });

test("the service follows a table's log, and audits a file again when only its claims change", async () => {
  await untilAudit({ files: 1, findings: 0, waiting: 0 });
  commit(root, 1, [add("a", { maxValues: { v: 1 } })]);
  await untilAudit({ files: 1, findings: 1 });

  // A log that cannot be followed repairs nothing.
  commit(root, 2, header({}, { features: ["fromTheFuture"] }));
  await untilAudit({ findings: 1, incomplete: 1, problems: [expect.stringContaining("fromTheFuture")] });

  commit(root, 2, [{ remove: { path: "a" } }, add("b", { maxValues: { v: 2 } })]);
  await untilAudit({ files: 1, findings: 0, incomplete: 0, problems: [] });
});

test("a span's coverage goes by the version that it names", async () => {
  await sendSpans(
    url,
    [0, 1, 2, 9].map((version) => spanAt(version, { "prunewatch.query.hash": `v${version}` })),
  );
  const coverage = store
    .selectFrom("prunewatch_views.spans")
    .select(["coverage", "unchecked_reason"])
    .orderBy("query_hash");
  await until(async () =>
    expect((await coverage.execute()).map((row) => row.unchecked_reason ?? row.coverage)).toEqual([
      "metadata_sound",
      "exposed",
      "metadata_sound",
      "snapshot_gone",
    ]),
  );
});

test("a rerun reads the version that the span names", async () => {
  await sendSpans(url, [spanAt(1, { "db.query.text": "SELECT sum(v) FROM orders WHERE k > 1" })]);
  await reconcile();
  const verdicts = await store.selectFrom("prunewatch.verdicts").selectAll().where("verdict", "=", "match").execute();
  expect(verdicts).toMatchObject([{ snapshot: "orders=delta:1" }]);
});
