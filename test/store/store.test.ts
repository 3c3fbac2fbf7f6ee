import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { sql } from "kysely";
import { afterAll, beforeEach, describe, expect, inject, test } from "vitest";
import { asCandidate } from "../../src/collector/sampling.js";
import { storable } from "../../src/core/text.js";
import { Inconclusive, outcome } from "../../src/core/verdict.js";
import { migrate } from "../../src/migrations/migrate.js";
import { openStore } from "../../src/store/open.js";
import { claimSamples, holdSamples, releaseSamples } from "../../src/store/queue.js";
import { SpanRecorder } from "../../src/store/record-spans.js";
import { recordVerdicts } from "../../src/store/record-verdicts.js";
import { readReplayability } from "../../src/store/replayability.js";
import { readStatus } from "../../src/store/status.js";
import { readVerifiedSpans } from "../../src/store/verified-spans.js";
import { times } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { newStoreLocation } from "../support/stores.js";

const HOUR = 3600;
const store = await openStore(await newStoreLocation(scratchFolders()()));
const firstMigrations = await Promise.all([migrate(store), migrate(store), migrate(store)]);

afterAll(() => store.destroy());
beforeEach(() =>
  sql`TRUNCATE prunewatch.spans, prunewatch.queries, prunewatch.firsts, prunewatch.samples CASCADE`.execute(store),
);

const span = (fields = {}) => ({
  traceId: randomBytes(16).toString("hex"),
  spanId: randomBytes(8).toString("hex"),
  startedAt: new Date(),
  failed: false,
  source: "lake",
  queryHash: "q",
  normalisedText: "select ?",
  replay: '{"sql":"select 42"}',
  ...fields,
});

function record(spans, rate = 0, recorder = new SpanRecorder(store, HOUR)) {
  const batch = recorder.newBatch(spans.length);
  for (const one of spans) batch.add(one, asCandidate(one, rate, new Map(), batch));
  return recorder.record(batch);
}
const rowsOf = (table) => store.selectFrom(table).selectAll().execute();
const sampledIds = async () => (await rowsOf("prunewatch.samples")).map(({ span_id }) => span_id).sort();
const hoursAgo = (hours) => new Date(Date.now() - hours * HOUR * 1000);
const match = outcome({ verdict: "match", basis: "paired", detail: "Equal." });

test("a day's partition is made once, by however many at a time, and without waiting for a reader", async () => {
  const midnight = Date.UTC(2021, 2, 4);
  const add = () => sql`SELECT prunewatch.add_partition(${new Date(midnight)})`.execute(store);
  const write = () =>
    Promise.all([...times(6, add), record([-1, 0].map((ms) => span({ startedAt: new Date(midnight + ms) })))]);
  if (inject("postgresUrl")) {
    await store.transaction().execute((reader) => sql`SELECT FROM prunewatch.spans`.execute(reader).then(write));
  } else await write();
  const { rows } = await sql`SELECT tableoid::regclass::text AS name FROM prunewatch.spans ORDER BY 1`.execute(store);
  expect(rows).toEqual([{ name: "prunewatch.spans_20210303" }, { name: "prunewatch.spans_20210304" }]);
});

describe("migrations", () => {
  test("run once, however many start together", async () => {
    const applied = firstMigrations.flat();
    expect(applied).toContain("0001-spans-and-verdicts");
    expect(new Set(applied).size).toBe(applied.length);
    expect(await migrate(store)).toEqual([]);
  });

  test("refuse a store from a newer version", async () => {
    await sql`INSERT INTO prunewatch.kysely_migration VALUES ('9999-future', '2030-01-01')`.execute(store);
    await expect(migrate(store)).rejects.toThrow(/newer prunewatch/);
    await sql`DELETE FROM prunewatch.kysely_migration WHERE name = '9999-future'`.execute(store);
  });
});

describe("spans", () => {
  test("keep what was known, and store the unknown as NULL", async () => {
    const columns = ['a"b', "c,d", "{e}", "NULL"];
    await record([span({ groupsRead: 0, bytesOpened: 2 ** 53 - 1, columns, table: "'; DROP TABLE x; --" })]);
    expect(await rowsOf("prunewatch.spans")).toMatchObject([
      {
        groups_read: 0,
        groups_considered: null,
        bytes_opened: 2 ** 53 - 1,
        columns,
        table_name: "'; DROP TABLE x; --",
      },
    ]);
  });

  test("come back from a binary COPY as they went in", async () => {
    const text = fc.string({ unit: "binary" }).map(storable);
    const count = fc.maxSafeNat();
    const fields = fc.record({
      service: text,
      columns: fc.array(text),
      bytesOpened: count,
      rowsSurviving: fc.array(count),
      durationMs: fc.double({ min: 0, noNaN: true, noDefaultInfinity: true }),
      failed: fc.boolean(),
    });
    const spans = fc.sample(fields, { seed: 3, numRuns: 300 }).map((one) => span(one));
    await record(spans);
    const rows = new Map((await rowsOf("prunewatch.spans")).map((row) => [row.span_id, row]));
    for (const one of spans) {
      const row = rows.get(one.spanId);
      expect([
        row.service,
        row.columns,
        row.bytes_opened,
        row.rows_surviving.map(Number),
        row.duration_ms,
        row.failed,
        row.started_at,
      ]).toEqual([
        one.service,
        one.columns,
        one.bytesOpened,
        one.rowsSurviving,
        one.durationMs,
        one.failed,
        one.startedAt,
      ]);
    }
  });

  test("count once when they are resent, in one batch or in many at once", async () => {
    const spans = times(200, (index) => span({ queryHash: `q${index % 20}` }));
    await Promise.all([record([...spans, ...spans], 1), record(spans.toReversed(), 1), record(spans.slice(50), 1)]);
    expect(await readStatus(store)).toMatchObject({ spans: 200, queued: 200 });
  });

  test("have their replay text kept only if they are samples", async () => {
    await record(times(50, () => span()));
    expect(await rowsOf("prunewatch_private.replays")).toHaveLength(1);
    expect(JSON.stringify([await rowsOf("prunewatch.spans"), await rowsOf("prunewatch.queries")])).not.toContain(
      "select 42",
    );
  });
});

describe("samples", () => {
  test("follow the rate, and are the same ones on any store", async () => {
    const spans = times(4000, (index) =>
      span({ traceId: "a".repeat(32), spanId: (index + 1).toString(16).padStart(16, "0") }),
    );
    await record(spans, 0.05);
    const chosen = await sampledIds();
    expect(chosen.length).toBeGreaterThan(160);
    expect(chosen.length).toBeLessThan(240);
    await sql`TRUNCATE prunewatch.spans, prunewatch.firsts, prunewatch.samples CASCADE`.execute(store);
    await record(spans.toReversed(), 0.05);
    expect(await sampledIds()).toEqual(chosen);
  });

  test("include the first of each hash on each layout version, and again after the cooldown", async () => {
    const firsts = [{}, { layoutVersion: "v2" }, { queryHash: "other" }].map((kind) =>
      span({ ...kind, startedAt: hoursAgo(3) }),
    );
    const afterCooldown = span({ startedAt: hoursAgo(1.5) });
    const recorder = new SpanRecorder(store, HOUR);
    await record([span({ startedAt: hoursAgo(2.9) }), ...firsts], 0, recorder);
    await record([span({ startedAt: hoursAgo(2.6) })]);
    await record([span({ startedAt: hoursAgo(2.5) }), afterCooldown, span({ startedAt: hoursAgo(1.4) })], 0, recorder);
    expect(await sampledIds()).toEqual([...firsts, afterCooldown].map(({ spanId }) => spanId).sort());
  });

  test("have one first when collectors race, and a clock in the future does not hold back the next", async () => {
    await Promise.all(times(8, () => record([span({ startedAt: hoursAgo(-1000) })])));
    expect(await sampledIds()).toHaveLength(1);
    expect((await rowsOf("prunewatch.firsts"))[0].seen_at.getTime()).toBeLessThan(hoursAgo(-1).getTime());
  });
});

const claim = async (leaseSeconds) => (await claimSamples(store, { source: "lake", limit: 1, leaseSeconds }))[0];
const decide = async (sample, outcome) => (await recordVerdicts(store, [{ sample, outcome }])).length === 1;

describe("leases", () => {
  test("give each sample to one claimant", async () => {
    await record(
      times(6, () => span()),
      1,
    );
    const claims = await Promise.all(times(10, () => claim(60)));
    expect(new Set(claims.filter(Boolean).map(({ sampleId }) => sampleId)).size).toBe(6);
    expect(claims.filter(Boolean)).toHaveLength(6);
  });

  test("run out, and then the old holder can neither renew nor decide", async () => {
    await record([span()]);
    const lapsed = await claim(0);
    const current = await claim(60);
    expect(current).toMatchObject({ sampleId: lapsed.sampleId, attempts: 2, replay: '{"sql":"select 42"}' });
    await holdSamples(store, [lapsed], 0);
    expect(await claim(60)).toBeUndefined();
    expect(await decide(lapsed, match)).toBe(false);
    expect(await decide(current, match)).toBe(true);
    expect(await readStatus(store)).toMatchObject({ queued: 0, verdicts: { match: 1, mismatch: 0, inconclusive: 0 } });
  });

  test("go to firsts before the rest and to new before old, within one source, and can be given back", async () => {
    const spans = times(4, (index) =>
      span({ startedAt: hoursAgo(0.4 - index / 10), queryHash: index === 1 ? "new" : "q" }),
    );
    await record([...spans, span({ source: "other" })], 1);
    const take = (more) => claimSamples(store, { source: "lake", limit: 9, leaseSeconds: 60, ...more });
    const places = (samples) => samples.map(({ startedAt }) => spans.findIndex((one) => +one.startedAt === +startedAt));
    const claimed = await take({});
    expect(places(claimed)).toEqual([1, 0, 3, 2]);
    await releaseSamples(store, claimed);
    expect(await take({ urgentOnly: true })).toEqual(claimed.slice(0, 2));
  });
});

test("a mismatch keeps its rows, whatever is in them, out of the status", async () => {
  await record([span()]);
  const missing_rows = [{ name: "Ada\0\ud800" }];
  const mismatch = outcome({
    verdict: "mismatch",
    basis: "reported",
    cause: "unknown",
    detail: "Differs.",
    missing_rows,
  });
  await decide(await claim(60), mismatch);
  expect(await readVerifiedSpans(store)).toMatchObject([{ verdict: "mismatch", missing_rows }]);
  const status = await readStatus(store);
  expect(status.recent_mismatches).toMatchObject([{ query: "select ?", basis: "reported" }]);
  expect(JSON.stringify(status)).not.toContain("Ada");
});

test("replayability counts obstacles seen on arrival, and those that a rerun of the same query met", async () => {
  await record(times(3, () => span({ queryHash: "outside" })));
  await decide(await claim(60), new Inconclusive("refused", "Outside.").toOutcome());
  await record([
    ...times(5, () => span()),
    ...times(2, () => span({ obstacle: { reason: "no_source", detail: "None." } })),
  ]);
  expect(await readReplayability(store)).toMatchObject({
    spans: 10,
    replayable: 5,
    obstacles: [
      { reason: "refused", detail: "Outside.", spans: 3 },
      { reason: "no_source", detail: "None.", spans: 2 },
    ],
  });
});
