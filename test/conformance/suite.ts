import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadConfig } from "../../src/cli/config/config.js";
import { Reconciler } from "../../src/reconciler/reconciler.js";
import { RerunProcess } from "../../src/reconciler/rerun-process.js";
import { cli } from "../support/cli.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { behindOutage } from "../support/outage.js";
import { scratchFolders } from "../support/scratch.js";
import { byName, quiet, startCollector, untilQueueIsEmpty } from "../support/service.js";

/** The row that each engine's planted fault hides. A double or a JavaScript date would spoil every value in it. */
export const HIDDEN = {
  big: "9007199254740993",
  amount: "12345678901234567890.123456789",
  at: "2024-01-02 03:04:05.123456",
};

/** On a table `sound` of 4,000 rows: `id` from 0, `v` = 10 × `id`, `k` = `id` mod 5, and the float `x` = √(`id` + 2). */
export const SOUND_SQL = [
  "SELECT id, v, x FROM sound WHERE v BETWEEN 10000 AND 10100",
  "SELECT k, count(*), sum(x), avg(x) FROM sound WHERE v > 25000 GROUP BY k ORDER BY k",
  "SELECT id FROM sound WHERE v < 0",
  "SELECT id, k FROM sound WHERE v < 500 ORDER BY k",
  "SELECT id FROM sound ORDER BY v DESC LIMIT 3",
  "SELECT min(v), max(v), count(*) FROM sound",
  "WITH few AS (SELECT id FROM sound WHERE v < 100) SELECT s.v FROM few JOIN sound s ON s.id = few.id; -- joined",
];

export const LOOSE_SQL = [
  "SELECT id FROM sound WHERE v > 30000 LIMIT 5",
  "SELECT id FROM sound ORDER BY k DESC LIMIT 7 OFFSET 3",
  "SELECT max(id) FROM (SELECT id FROM sound WHERE v > 20000 ORDER BY k LIMIT 3) AS few",
  "SELECT id, row_number() OVER (ORDER BY k) FROM sound WHERE v < 300",
];

/** Loads a source as `prunewatch.yaml` would give it, and verifies queries on it. Call it at the top of a test file. */
export function checker(written) {
  const scratch = scratchFolders();
  const reruns = new RerunProcess();
  afterAll(() => reruns.close());
  const configure = (changes = {}) => {
    const file = join(scratch(), "prunewatch.yaml");
    const budget = { time: "100s", share: 1, ...changes.budget };
    writeFileSync(file, JSON.stringify({ sources: { app: { ...written(), ...changes, budget } } }));
    return { file, source: loadConfig(file).sources.get("app") };
  };
  const check = (sql, { replay = {}, ...changes } = {}) =>
    reruns.verify({ source: configure(changes).source, replay: { sql, ...replay } });
  const collector = async (changes = {}) => {
    const service = await startCollector(scratch(), { sources: [configure(changes).source] });
    onTestFinished(() => service.stop());
    return service;
  };
  return { scratch, configure, check, collector };
}

/** Each sample's verdict with its span, oldest first. */
export function verdictsIn({ store }) {
  return store
    .selectFrom("prunewatch.verdicts as verdict")
    .innerJoin("prunewatch.samples as sample", "sample.id", "verdict.sample_id")
    .innerJoin("prunewatch.spans as span", (on) =>
      on.onRef("span.trace_id", "=", "sample.trace_id").onRef("span.span_id", "=", "sample.span_id"),
    )
    .selectAll("span")
    .select(["verdict.verdict", "verdict.reason", "verdict.detail", "verdict.settings"])
    .orderBy("span.started_at")
    .execute();
}

/** What every engine must do, whatever it is. `subject` has the queries, and acts on the real engine. */
export function conformance({ configure, check, collector }, subject) {
  describe("conformance", () => {
    test("a planted fault is a mismatch that names the culprit, and the lost row's values survive", async () => {
      const { file } = configure();
      const { code, stdout } = await cli([
        "check",
        "--config",
        file,
        "--source",
        "app",
        "--json",
        ...(subject.faulty.args ?? [subject.faulty.sql]),
      ]);
      const outcome = JSON.parse(stdout);
      expect(outcome).toMatchObject({
        verdict: "mismatch",
        cause: subject.faulty.cause ?? "metadata",
        pruned: { rows: 0 },
        reference: { rows: 1 },
      });
      expect(code).toBe(1);
      expect(outcome.findings[0].file).toMatch(subject.faulty.culprit);
      const [row] = outcome.missing_rows;
      expect(row).toMatchObject({ big: HIDDEN.big, amount: HIDDEN.amount });
      expect(row.at.replace("T", " ")).toContain(HIDDEN.at);
    });

    test("values that differ in their last digit have different checksums", async () => {
      for (const pair of subject.neighbours) {
        const [one, other] = [await check(pair[0]), await check(pair[1])];
        expect([one, other]).toMatchObject(Array(2).fill({ verdict: "match", reference: { rows: 1 } }));
        expect(one.reference.checksum).not.toBe(other.reference.checksum);
      }
    });

    test.each(subject.sound)("sound data is a match: %s", async (sql) => {
      expect(await check(sql)).toMatchObject({
        verdict: "match",
        basis: "paired",
        engine_version: expect.stringMatching(/\d/),
      });
    });

    test("the counters show that only the pruned run skipped", async () => {
      const { pruned, reference } = await check(subject.sound[0]);
      expect(pruned[subject.counter ?? "groups_read"]).toBeLessThan(reference[subject.counter ?? "groups_read"]);
      expect(reference.groups_read).toBe(reference.groups_considered);
    });

    test.each(subject.nondeterministic)("a query with several answers raises no alarm: %s", async (sql) => {
      const { verdict, reason } = await check(sql);
      expect(["match", "nondeterministic"]).toContain(reason ?? verdict);
    });

    test("concurrent writes raise no alarm", async () => {
      let isWriting = true;
      let writes = 0;
      const writer = (async () => {
        while (isWriting) await subject.concurrent.write(writes++);
      })();
      const ends = [];
      const { rounds = 10 } = subject.concurrent;
      while (ends.length < rounds || writes <= rounds) {
        const { verdict, reason } = await check(subject.concurrent.sql);
        ends.push(reason ?? verdict);
      }
      isWriting = false;
      await writer;
      expect(ends.filter((end) => end !== "match" && end !== "data_changed")).toEqual([]);
      expect(await check(subject.concurrent.sql)).toMatchObject({ verdict: "match" });
    });

    test("a write is refused, and changes nothing", async () => {
      const before = await check(subject.everything);
      for (const sql of subject.writes)
        expect({ sql, ...(await check(sql)) }).toMatchObject({ sql, reason: "refused" });
      expect((await check(subject.everything)).reference).toMatchObject({
        rows: 4000,
        checksum: before.reference.checksum,
      });
    });

    test("a runaway query is cancelled in the engine", async () => {
      const { sql, isRunning, time = "2s", changes } = subject.runaway;
      const outcome = check(sql, { budget: { time }, ...changes });
      await vi.waitUntil(isRunning, { timeout: 30_000 });
      expect(await outcome).toMatchObject({ reason: "over_budget" });
      await vi.waitUntil(async () => !(await isRunning()), { timeout: 30_000, interval: 200 });
    });

    test("the drill catches its planted faults, and leaves nothing behind", async () => {
      const before = await subject.objects?.();
      const service = await collector(subject.drill);
      const drill = JSON.parse((await cli(["drill", "--url", service.url, "--json"])).stdout);
      expect(drill).toMatchObject({ caught: true, not_drilled: [], engines: [{ engine: configure().source.engine }] });
      expect(drill.engines[0].trials.map(({ verdict }) => verdict)).toEqual(
        expect.arrayContaining(["match", "mismatch"]),
      );
      expect(await subject.objects?.()).toEqual(before);
    });

    test("an engine that is down is retried and loses no sample, and its password shows nowhere", async () => {
      const { up, ...changes } = await (subject.outage?.() ?? behindOutage(subject.url()));
      const service = await collector(changes);
      const spanOf = (sql) => jsonSpan({ "db.system.name": subject.system, "db.query.text": sql });
      await sendSpans(service.url, [subject.sound[0], subject.faulty.sql].map(spanOf));
      const logged = [];
      const log = { ...quiet, error: (...line) => logged.push(line) };
      const { file, source } = configure(changes);
      const reconciler = new Reconciler(service.store, byName([source]), log);
      onTestFinished(() => reconciler.stop());
      await vi.waitUntil(() => logged.length > 0, { timeout: 30_000 });
      const doctor = await cli(["doctor", "--config", file, "--url", service.url]);
      expect(doctor).toMatchObject({ code: 1, stdout: expect.stringContaining("cannot be reached") });
      expect(await verdictsIn(service)).toEqual([]);
      await up();
      await untilQueueIsEmpty(service.store);
      const verdicts = await verdictsIn(service);
      expect(verdicts.map(({ verdict }) => verdict).sort()).toEqual(["match", "mismatch"]);
      expect(JSON.stringify([logged, doctor, verdicts, source])).not.toContain("hunter2");
    });
  });
}
