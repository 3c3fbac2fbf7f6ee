import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Auditor } from "../../src/reconciler/audit/auditor.js";
import { JobProcess } from "../../src/reconciler/process/job-process.js";
import { readStatus } from "../../src/store/status.js";
import { encode, Field, forge } from "../support/forgery.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { times, writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { byName, quiet, startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
afterEach(() => vi.restoreAllMocks());

const writeTiny = (path) => writeTable(path, { v: ["INT64", [1n]] }, 1);

/** A file whose column is these pages, each `[values, size when expanded, body]`. */
function withPages(path, codec, pages) {
  const stored = pages.flatMap(([values, size, body]) => {
    const content = { field_1: values, field_2: 0, field_3: 3, field_4: 3 };
    return [encode({ field_1: 0, field_2: size, field_3: body.length, field_5: content }), body];
  });
  return forge(writeTiny(path), (file) => {
    const bytes = Buffer.concat(stored);
    const place = {
      [Field.dataPageOffset]: BigInt(file.body.length),
      [Field.dictionaryPageOffset]: 0n,
      field_7: BigInt(bytes.length),
    };
    Object.assign(file.metadata(), { ...place, [Field.codec]: codec, [Field.values]: 2n ** 50n });
    file.body = Buffer.concat([file.body, bytes]);
  });
}

/** Each page is a Zstandard frame of 900 MiB, and a skippable one that makes the audit read again after it. */
function writeHungry(path) {
  const blocks = times(7200, (at) => Buffer.of(at === 7199 ? 3 : 2, 0, 16, 2));
  const [frame, skippable] = ["28b52ffd0058", "502a4d1800002000"].map((hex) => Buffer.from(hex, "hex"));
  // The levels: one run of one value.
  const levels = Buffer.from("300000020000000201", "hex");
  const body = Buffer.concat([frame, levels, ...blocks, skippable, Buffer.alloc(2 ** 21)]);
  return withPages(
    path,
    6,
    times(4, () => [1, 6 + 7200 * 2 ** 17, body]),
  );
}

/** Each page is one run of two billion nulls. */
function writeEndless(path) {
  const body = Buffer.from("06000000feffffff0f00", "hex");
  return withPages(
    path,
    0,
    times(100, () => [2 ** 31 - 1, body.length, body]),
  );
}

async function startAudit(tables, budget = {}) {
  const source = sourceOf({ tables, budget });
  const { url, store, stop } = await startCollector(scratch(), { sources: [source], rate: 0 });
  const auditor = new Auditor(store, byName([source]), quiet, 20);
  onTestFinished(() => auditor.stop().then(stop));
  // Spans are taken all the while.
  const untilAudit = (expected) =>
    vi.waitFor(
      async () => {
        expect(
          (await sendSpans(url, [jsonSpan({ "db.system.name": "duckdb", "db.query.text": "SELECT 1" })])).status,
        ).toBe(200);
        expect((await readStatus(store)).audit).toMatchObject(expected);
      },
      { timeout: 40_000, interval: 100 },
    );
  return { store, untilAudit };
}

/** Waits for five more rounds, and gives the jobs that they ran. */
async function laterJobs(run) {
  run.mockClear();
  await vi.waitUntil(() => run.mock.calls.filter(([name]) => name === "survey").length > 5, { timeout: 20_000 });
  return run.mock.calls;
}

test.each([
  ["exhausts its memory", writeHungry, { memoryBytes: 2 ** 20 }, /budget\.memory/],
  ["never ends", writeEndless, { seconds: 2 }, /budget\.time/],
])("a file whose audit %s is given up once, while spans are taken", async (_, write, budget, message) => {
  const table = scratch();
  const path = write(join(table, "a"));
  writeTiny(join(table, "b"));
  const run = vi.spyOn(JobProcess.prototype, "run");
  const { store, untilAudit } = await startAudit({ table }, budget);
  await untilAudit({ files: 2, incomplete: 1, waiting: 0 });
  const audits = await store
    .selectFrom("prunewatch.file_audits")
    .selectAll()
    .where("verdict", "=", "incomplete")
    .execute();
  expect(audits).toMatchObject([
    { path, unchecked: [{ cause: "too_large", message: expect.stringMatching(message) }] },
  ]);
  expect((await laterJobs(run)).filter(([name]) => name === "audit")).toEqual([]);
});

test("a table whose listing kills the process is named and left alone, and the others are audited", async () => {
  const [sound, fatal] = [scratch(), scratch()];
  writeTiny(join(sound, "a"));
  const real = JobProcess.prototype.run;
  const run = vi.spyOn(JobProcess.prototype, "run").mockImplementation(function (name, input, limits) {
    const result = real.call(this, name, input, limits);
    if (input.source?.tables.fatal) this.child.kill("SIGKILL");
    return result;
  });
  const { untilAudit } = await startAudit({ fatal, sound });
  await untilAudit({ files: 1, waiting: 0, problems: [expect.stringMatching(/^lake\.fatal: .*ended early/)] });
  expect((await laterJobs(run)).filter(([, input]) => input.source?.tables.fatal)).toEqual([]);
});
