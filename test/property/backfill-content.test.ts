import fc from "fast-check";
import { expect, test } from "vitest";
import { verdictOf } from "../../src/core/backfill.js";
import { ContentTally } from "../../src/core/checksum/content.js";
import { judgeContent } from "../../src/reconciler/backfills/judge/content.js";

const SETTINGS = { seed: Number(process.env.PROPERTY_SEED ?? 1), numRuns: 60 };

/** A row is `[key, id, value]`, and lies inside the predicate when its key is 0. */
function contentOf(rows) {
  const tally = new ContentTally();
  tally.add({
    rows: rows.length,
    encode(row, encoder) {
      for (const value of rows[row]) encoder.integer(value);
    },
  });
  return tally.content;
}

function filesOf(name, rows, count, partitions) {
  const groups = new Map();
  for (const row of rows) {
    const path = `${row[1] % partitions}/${name}-${Math.floor(row[1] / partitions) % count}`;
    groups.set(path, [...(groups.get(path) ?? []), row]);
  }
  return [...groups].map(([path, held]) => ({
    ...{ path, version: path, partition: path.split("/")[0], bytes: 1, written_at: "", columns: {}, held },
    all: contentOf(held),
    outside: contentOf(held.filter(([key]) => key !== 0)),
    rest: contentOf(held.map((row) => row.slice(1))),
  }));
}

const rowsFrom = (first, length) => Array.from({ length }, (_, index) => [index % 7, first + index, index]);
const some = (most) => fc.integer({ min: 1, max: most });

const story = fc.record({
  ...{
    isByPredicate: fc.boolean(),
    partitions: some(4),
    newPartitions: some(4),
    oldFiles: some(4),
    newFiles: some(40),
  },
  ...{ appends: fc.nat(8), absorbed: fc.nat(3), victim: fc.nat() },
});

/** Rewrites the first old file and every second one, with some appends; `spoil` gets the rows to write. */
function play(
  { isByPredicate, partitions, newPartitions, oldFiles, newFiles, appends, absorbed },
  spoil = (rows) => rows,
) {
  const before = filesOf("old", rowsFrom(0, 200), oldFiles, partitions);
  const arrivals = Array.from({ length: appends }, (_, n) =>
    filesOf(`late${n}`, rowsFrom(1000 * (n + 1), 9), 1, partitions),
  ).flat();
  const inputs = [...before.filter((_, index) => index % 2 === 0), ...arrivals.slice(0, absorbed)];
  const rows = inputs
    .flatMap(({ held }) => held)
    .map(([key, id, value]) => [key, id, isByPredicate && key === 0 ? -1 : value]);
  const after = [
    ...[...before, ...arrivals].filter((file) => !inputs.includes(file)),
    ...filesOf("new", spoil(rows), newFiles, newPartitions),
  ];
  const declaration = { where: isByPredicate ? "key = ?" : null, expect_unchanged: !isByPredicate };
  return { ...judgeContent({ before, after, arrivals }, declaration), left: arrivals.slice(absorbed) };
}

test("any rearrangement of the rows passes among any appends, and those are told apart", () => {
  const property = fc.property(story, (told) => {
    const { checks, changes, left } = play(told);
    expect(checks.filter(({ result }) => result !== "not_checked")).toMatchObject([{ result: "passed" }]);
    const appends = changes.files.filter(({ change }) => change === "appended" || change === "absorbed");
    if (!told.isByPredicate) expect(appends.reduce((sum, { rows }) => sum + rows, 0)).toBe(9 * told.appends);
    expect(appends.map(({ path }) => path)).toEqual(expect.arrayContaining(left.map(({ path }) => path)));
  });
  fc.assert(property, SETTINGS);
});

test("one old row that is lost, repeated or changed never passes", () => {
  const faults = [() => [], (row) => [row, row], ([key, id]) => [[key, id, -2]], ([, id, value]) => [[0, id, value]]];
  const property = fc.property(story, fc.constantFrom(...faults), (told, fault) => {
    const { checks } = play(told, (rows) => {
      const guarded = rows.filter(([key, id]) => key !== 0 && id < 1000);
      return rows.flatMap((row) => (row === guarded[told.victim % guarded.length] ? fault(row) : [row]));
    });
    expect(checks.map(({ result }) => result)).toContain("failed");
  });
  fc.assert(property, SETTINGS);
});

test("thousands of small files may be compacted with an append, and past the limit it says that it cannot tell", () => {
  const declaration = { where: null, expect_unchanged: true };
  const [old, late] = [rowsFrom(0, 3000), rowsFrom(5000, 5)];
  const [absorbed, lost, left] = [late, rowsFrom(6000, 5), rowsFrom(7000, 5)].map((rows, n) =>
    filesOf(`late${n}`, rows, 1, 1),
  );
  const verdict = (newFiles, arrivals) => {
    const after = [...filesOf("new", [...old, ...late], newFiles, 1), ...left];
    return verdictOf(judgeContent({ before: filesOf("old", old, 1500, 1), after, arrivals }, declaration).checks);
  };
  expect([
    verdict(10, absorbed),
    verdict(10, [...absorbed, ...lost]),
    verdict(10, []),
    verdict(1200, absorbed),
  ]).toEqual(["passed", "incomplete", "failed", "incomplete"]);
});
