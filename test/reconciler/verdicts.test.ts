import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Sandbox } from "../../src/engines/duckdb/sandbox.js";
import { DISABLED_OPTIMIZERS } from "../../src/engines/duckdb/switches.js";
import * as auditing from "../../src/metadata/audit-files.js";
import { verify } from "../../src/reconciler/verify.js";
import { raiseMinimum, times, writeNumbers, writeTable } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { sourceOf } from "../support/sources.js";

const scratch = scratchFolders();
const folder = scratch();
const sound = writeNumbers(join(folder, "sound.parquet"));
const narrowed = writeNumbers(join(folder, "narrowed.parquet"), raiseMinimum);

const check = (t, sql, more = {}) =>
  verify({ source: sourceOf({ tables: { t }, ...more }), replay: { sql } }, scratch());

afterEach(() => vi.restoreAllMocks());

test("a mismatch says what was read, which rows differ, and how the reference was made", async () => {
  expect(await check(narrowed, "SELECT id, s FROM t WHERE v <= 1000")).toMatchObject({
    verdict: "mismatch",
    basis: "paired",
    pruned: { rows: 100, groups_read: 1, groups_considered: 4 },
    reference: { rows: 101, groups_read: 4, groups_considered: 4 },
    missing_rows: [{ id: 100, s: "name-100" }],
    extra_rows: [],
    cause: "metadata",
    findings: [{ file: "narrowed.parquet", row_group: 1, column: "v", kind: "min", claimed: "1010", actual: "1000" }],
    engine_version: expect.stringMatching(/^v2\./),
    settings: { disabled_optimizers: expect.stringContaining("filter_pushdown") },
  });
});

describe("the cause of a mismatch", () => {
  const withNaN = { x: ["DOUBLE", [1, Number.NaN, 2, 7, 8, 9]], v: ["INT32", [1, 2, 3, 4, 5, 6]] };
  // The format has writers leave NaN out of the bounds, which this writer avoids by giving none.
  const byTheFormat = (statistics, column, group) => {
    if (column === "x" && group === 0) Object.assign(statistics, { min_value: 1, max_value: 2, nan_count: undefined });
    if (column === "v") statistics.max_value--;
  };

  test("is the reader when the metadata is valid, whatever is false in other columns", async () => {
    const path = writeTable(join(scratch(), "t.parquet"), withNaN, 3, byTheFormat);
    expect(await check(path, "SELECT count(*) FROM t WHERE x > 5")).toMatchObject({
      verdict: "mismatch",
      cause: "reader",
      findings: [],
      hazards: [{ hazard: "nan_outside_bounds", column: "x" }],
    });
  });

  test("is unknown when the audit cannot read all that the query did", async () => {
    const path = writeTable(join(scratch(), "t.parquet"), withNaN, 3, byTheFormat);
    vi.spyOn(auditing, "auditFiles").mockImplementation(async function* () {
      yield { findings: [], hazards: [], unchecked: [{ file: "t.parquet", cause: "unsupported" }] };
    });
    expect(await check(path, "SELECT count(*) FROM t WHERE x > 5")).toMatchObject({
      verdict: "mismatch",
      cause: "unknown",
    });
  });
});

test("a false bound can also add rows, and the list of them is bounded", async () => {
  const path = writeNumbers(join(scratch(), "t.parquet"), (statistics, column, group) => {
    if (column === "v" && group === 0) statistics.min_value = 900;
  });
  const outcome = await check(path, "SELECT id FROM t WHERE v >= 900");
  expect(outcome.pruned.rows - outcome.reference.rows).toBe(90);
  expect(outcome.extra_rows).toHaveLength(20);
  expect(outcome.extra_rows.every(({ id }) => id < 90)).toBe(true);
});

test("one lost row is found among 300,000", async () => {
  const path = writeTable(
    join(scratch(), "t.parquet"),
    { v: ["INT32", times(300_100, (row) => row)] },
    100_000,
    (statistics, _, group) => {
      if (group === 3) statistics.min_value++;
    },
  );
  expect((await check(path, "FROM t WHERE v <= 300000")).missing_rows).toEqual([{ v: 300_000 }]);
});

describe.each([
  "SELECT * FROM t WHERE v = 1000 LIMIT 1",
  "SELECT k FROM t WHERE v <= 1000 ORDER BY v DESC LIMIT 3",
  "SELECT sum(x) FROM t WHERE v <= 1000",
  "SELECT round(avg(x), 6) FROM t WHERE v <= 1000 GROUP BY k HAVING sum(x) > 0",
  "SELECT list(id), any_value(s) FROM t WHERE v <= 1000",
  "SELECT id FROM t WHERE v <= 1000 QUALIFY row_number() OVER (PARTITION BY k ORDER BY v DESC) = 1",
  "SELECT lag(v) OVER (ORDER BY id), lead(v) OVER (ORDER BY s) FROM t WHERE v <= 1000",
  "SELECT count(*) FROM t a, t b WHERE a.id = b.id AND b.v = 1000",
  "PIVOT (SELECT k, v FROM t WHERE v <= 1000) ON k IN (0, 1) USING max(v)",
  "WITH RECURSIVE r(n) AS (SELECT count(*) FROM t WHERE v <= 1000 UNION SELECT n // 2 FROM r WHERE n > 1) FROM r",
  "WITH t AS (FROM t WHERE v <= 1000) SELECT count(*) FROM t",
  '-- daily\r\nsElEcT Count(*) from MAIN."T" /* all */ WHERE T.v = 1000 ;\n',
])("%s", (sql) => {
  test("matches on sound data", async () => expect((await check(sound, sql)).verdict).toBe("match"));
  test("does not on narrowed data", async () => expect((await check(narrowed, sql)).verdict).toBe("mismatch"));
});

test.each([
  "SELECT id, random() FROM t WHERE v <= 1000",
  "SELECT count(*) FROM t WHERE v <= 1000 AND current_date > DATE '2000-01-01'",
  "SELECT count(*) FROM t WHERE v <= 1000 AND ago(INTERVAL 1 DAY) IS NOT NULL",
  "SELECT count(*) FROM t TABLESAMPLE 100%",
  "SELECT count(*), approx_quantile(x, 0.5) FROM t WHERE v <= 1000",
])("%s is not judged, even on narrowed data", async (sql) => {
  expect(await check(narrowed, sql)).toMatchObject({ verdict: "inconclusive", reason: "nondeterministic" });
});

test("rows too small to move a float sum are not hidden by the tolerance", async () => {
  const columns = {
    v: ["INT32", times(200, (row) => row)],
    x: ["DOUBLE", times(200, (row) => (row < 100 ? 1e9 : 1e-4))],
  };
  const path = writeTable(join(scratch(), "t.parquet"), columns, 100, (statistics, column, group) => {
    if (column === "v" && group === 1) statistics.min_value = 150;
  });
  expect((await check(path, "SELECT sum(x) FROM t WHERE v < 103")).verdict).toBe("mismatch");
  expect((await check(path, "SELECT t + 1 FROM (SELECT sum(x) t FROM t WHERE v < 103)")).verdict).toBe("mismatch");
});

describe("a bound that shapes the plan", () => {
  const columns = {
    id: ["INT32", times(201, (row) => row)],
    v: ["INT32", times(201, (row) => (row < 200 ? row : 300))],
  };
  const path = writeTable(join(folder, "plan.parquet"), columns, 1000, (statistics, column) => {
    if (column === "v") statistics.max_value = 199;
  });

  test("can put the right rows in the wrong order", async () => {
    const outcome = await check(path, "SELECT id FROM t ORDER BY v DESC");
    expect(outcome).toMatchObject({ verdict: "mismatch", detail: expect.stringContaining("wrong order") });
    expect(outcome.pruned.checksum).toBe(outcome.reference.checksum);
  });

  test("can fail the pruned run, which counts as a mismatch", async () => {
    const wide = writeTable(join(scratch(), "t.parquet"), { v: ["INT32", [1, 2, 3, 100]] }, 10, (statistics) => {
      statistics.max_value = 3;
    });
    const outcome = await check(wide, "SELECT v, count(*) FROM t GROUP BY v");
    expect(outcome).toMatchObject({ verdict: "mismatch", pruned: null, engine_message: expect.any(String) });
  });
});

test("a chunk that falsely claims to be all NULL, which both sides believe, is no match", async () => {
  const columns = { v: ["INT32", [1, 2, 3, 4]], sparse: ["INT32", [null, null, 1, null]] };
  const path = writeTable(join(scratch(), "t.parquet"), columns, 2, (statistics, column, group) => {
    if (column === "v" && group === 1) statistics.null_count = 2n;
  });
  const outcome = await check(path, "SELECT count(*) FROM t WHERE v = 3");
  expect(outcome).toMatchObject({ reason: "reference_pruned", findings: [{ column: "v", kind: "null_count" }] });
  expect((await check(path, "SELECT sum(sparse) FROM t")).verdict).toBe("match");
});

test.each([
  "PIVOT (SELECT a.k, a.x * b.x AS y FROM t a, t b WHERE a.k = b.k AND a.id < 100) ON k IN (1, 2) USING sum(y)",
  "SELECT a.k, a.s.list(), b.s.list(), b.x.sum() FROM t a, t b WHERE a.k = b.k AND a.id < 100 GROUP BY 1",
  "SELECT min(if(b.id % 2 = 0, INTERVAL 1 DAY, INTERVAL 24 HOUR)) FROM t a, t b WHERE a.k = b.k AND a.id < 9 GROUP BY a.k",
])("the order of a join's rows raises no alarm: %s", async (sql) => {
  expect((await check(sound, sql)).verdict).not.toBe("mismatch");
});

test.each(["IN (1, 2, 3, 4, 5, 6, 7)", "IN (SELECT k FROM t)", "NOT IN (SELECT v + 1 FROM t)"])(
  "a comma join with %s is no cross product in the reference",
  async (predicate) => {
    const sql = `SELECT count(*) FROM range(500000) a, range(500000) b, t WHERE a.range = b.range AND id = b.range AND k ${predicate}`;
    expect((await check(sound, sql)).verdict).toBe("match");
  },
);

test("a pushed-down cast that fails on sound data is no mismatch", async () => {
  const t = writeTable(join(scratch(), "t.parquet"), { id: ["INT32", [1, 2]], s: ["STRING", ["5", "five"]] }, 10);
  const sql = "SELECT * FROM (FROM t QUALIFY rank() OVER (PARTITION BY s ORDER BY id) = id) WHERE s::INT > 1";
  const join_ =
    "SELECT * FROM (SELECT DISTINCT t.* FROM t JOIN (SELECT unnest([1, 7, -3]) + 0 AS j) ON abs(id) = j) WHERE s::INT > 1";
  const outcomes = [await check(t, sql), await check(t, join_)];
  expect(outcomes.map(({ verdict }) => verdict)).not.toContain("mismatch");
  expect(outcomes).toContainEqual(
    expect.objectContaining({ reason: "engine_error", pruned: null, reference: expect.objectContaining({ rows: 1 }) }),
  );
});

test.each(["SELECT id FROM t WHERE v > 2000", "SELECT count(*) FROM t"])(
  "a reference that still prunes is not trusted: %s",
  async (sql) => {
    const { reference } = DISABLED_OPTIMIZERS;
    DISABLED_OPTIMIZERS.reference = "top_n";
    const outcome = await check(sound, sql).finally(() => Object.assign(DISABLED_OPTIMIZERS, { reference }));
    expect(outcome.reason).toBe("reference_pruned");
  },
);

describe("between the two runs", () => {
  function beforePrunedRun(change) {
    const { switchTo } = Sandbox.prototype;
    vi.spyOn(Sandbox.prototype, "switchTo").mockImplementation(function (side) {
      if (side === "pruned") change();
      return switchTo.call(this, side);
    });
  }

  test("an appended file is not seen", async () => {
    const table = scratch();
    writeNumbers(join(table, "a.parquet"));
    beforePrunedRun(() => writeNumbers(join(table, "b.parquet")));
    expect((await check(table, "SELECT count(*) FROM t WHERE v > 5")).verdict).toBe("match");
  });

  test("a rewritten file leaves no verdict", async () => {
    const path = writeNumbers(join(scratch(), "a.parquet"));
    beforePrunedRun(() => writeTable(path, { v: ["INT32", [7]] }, 10));
    expect(await check(path, "SELECT count(*) FROM t WHERE v > 5")).toMatchObject({
      reason: "data_changed",
      cause: null,
    });
  });
});

test("a file that is still being written is told from a query that fails", async () => {
  const path = join(scratch(), "a.parquet");
  const bytes = readFileSync(sound);
  writeFileSync(path, bytes.subarray(0, 1000));
  expect((await check(path, "FROM t")).reason).toBe("data_changed");
  appendFileSync(path, bytes.subarray(1000));
  expect(await check(path, "SELECT s::INT FROM t")).toMatchObject({
    reason: "engine_error",
    detail: expect.not.stringContaining("name-"),
    engine_message: expect.stringContaining("name-"),
  });
});

test("paths with spaces, quotes, accents and brackets are read as they are", async () => {
  const table = join(scratch(), 'it\'s "été" [1]');
  writeNumbers(join(table, "k[0]*.parquet"), raiseMinimum);
  writeTable(join(table, '../it\'s "été" 1/k0.parquet'), { v: ["INT32", [7]] }, 10);
  expect(await check(table, "FROM t WHERE v <= 1000")).toMatchObject({ verdict: "mismatch", reference: { rows: 101 } });
});
