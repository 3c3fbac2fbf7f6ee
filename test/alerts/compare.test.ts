import fc from "fast-check";
import { expect, test } from "vitest";
import { compare } from "../../src/reconciler/alerts/compare.js";

const SPAN = {
  source: "lake",
  table_name: "orders",
  query_hash: "shape",
  service: "shop",
  engine: "duckdb v2",
  cache_policy: "none",
  snapshot: null,
  bytes_opened: 1000,
  groups_read: null,
  coverage: "unchecked",
};

const spans = (amount, fields = {}) => Array.from({ length: amount }, () => ({ ...SPAN, ...fields }));
const signals = (before, recent, decided = []) =>
  Object.fromEntries(compare({ before, recent, decided }).map(({ signal, value }) => [signal, value]));
const LOW = { bytes_opened: 50 };

test("no change in the mix of shapes, services, engines and cache policies moves a signal", () => {
  const kind = fc.record({
    query_hash: fc.constantFrom("a", "b", "c"),
    service: fc.constantFrom("shop", "stock"),
    engine: fc.constantFrom("v1", "v2"),
    cache_policy: fc.constantFrom("none", "warm"),
  });
  const behave = (fields) => ({
    ...fields,
    bytes_opened:
      10 **
      ("abc".indexOf(fields.query_hash) + (fields.engine === "v1" ? 3 : 0) + (fields.cache_policy === "none" ? 2 : 0)),
    coverage: fields.service === "shop" && fields.query_hash !== "c" ? "metadata_sound" : "unchecked",
  });
  const workload = fc
    .array(fc.tuple(fc.nat(120), kind.map(behave)))
    .map((parts) => parts.flatMap((part) => spans(...part)));
  fc.assert(
    fc.property(workload, workload, (before, recent) => void expect(signals(before, recent)).toEqual({})),
    { seed: 4 },
  );
});

test.each([
  ["on spans that nothing checks", spans(20), spans(20, LOW)],
  [
    "on a new snapshot with a finding",
    spans(20, { snapshot: "a" }),
    spans(20, { ...LOW, snapshot: "b", coverage: "exposed" }),
  ],
  ["with fewer groups read", spans(20, { groups_read: 9 }), spans(20, { ...LOW, groups_read: 0 })],
])("bytes drop %s", (_, before, recent) => {
  expect(signals(before, recent)).toEqual({ unverified_bytes_drop_ratio: 0.95 });
});

test.each([
  ["a handful of queries", spans(19), spans(100, LOW)],
  ["a few cheap queries", spans(100), [...spans(60), ...spans(40, LOW)]],
  ["literals that were common before", [...spans(60), ...spans(40, LOW)], spans(100, LOW)],
  ["other literals on the same snapshot", spans(50, { snapshot: "a" }), spans(50, { ...LOW, snapshot: "a" })],
  ["a cache that warmed up", spans(50, { groups_read: 9 }), spans(50, { ...LOW, groups_read: 9 })],
  ["an audited layout", spans(50), spans(50, { ...LOW, coverage: "metadata_sound" })],
  ["spans that stopped telling their bytes", spans(50), spans(50, { bytes_opened: null })],
])("no bytes drop for %s", (_, before, recent) => {
  expect(signals(before, recent)).toEqual({});
});

test("coverage falls only on enough queries, and only the worst tables are kept", () => {
  const sound = { coverage: "metadata_sound" };
  expect(signals(spans(500, sound), spans(49))).toEqual({});
  expect(signals(spans(500, sound), [...spans(30), ...spans(70, sound)]).coverage_drop_ratio).toBeCloseTo(0.3);
  const tables = (fields) => Array.from({ length: 30 }, (_, n) => spans(50, { ...fields, table_name: `t${n}` })).flat();
  expect(compare({ before: tables(sound), recent: tables({}), decided: [] })).toHaveLength(20);
});

test("a rerun from before a drop does not verify it, however little it read", () => {
  const at = (hour) => ({ started_at: new Date(hour * 3_600_000) });
  const [before, recent] = [spans(30, at(5)), spans(30, { ...LOW, ...at(9) })];
  expect(signals(before, recent, spans(1, { ...LOW, ...at(1) }))).toEqual({ unverified_bytes_drop_ratio: 0.95 });
  expect(signals(before, recent, spans(1, { ...LOW, ...at(8) }))).toEqual({});
});
