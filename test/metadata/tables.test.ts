import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { auditFiles } from "../../src/metadata/audit-files.js";
import { auditPath } from "../../src/metadata/audit-path.js";
import { auditSummary } from "../../src/metadata/audit-summary.js";
import { versionOf } from "../../src/metadata/files/file-version.js";
import { tableFiles } from "../../src/metadata/files/table-files.js";
import { Field, forge, int32, int64, writeSummary } from "../support/forgery.js";
import { writeColumns, writeQuery } from "../support/parquet.js";
import { save } from "../support/save.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();
const integers = (path, data, options = {}) => writeColumns(path, [{ name: "v", type: "INT32", data }], options);
const withFalseMax = (path) =>
  forge(integers(path, [1, 2]), (file) => Object.assign(file.statistics(), { [Field.max]: int32(1) }));

async function collect(audits) {
  const all = [];
  for await (const audit of audits) all.push(audit);
  return all;
}

test("a folder may hold markers, files without a suffix and differing schemas", async () => {
  const root = scratch();
  for (const name of ["_SUCCESS", ".part-0.crc", "_temporary/0/part-9"]) save(join(root, name), "x");
  withFalseMax(join(root, "a/20260101_000_bucket"));
  writeColumns(join(root, "part-0.parquet"), [{ name: "other", data: ["text"] }]);
  expect(await auditPath(root)).toMatchObject({
    files: 2,
    unchecked: [],
    findings: [{ file: "a/20260101_000_bucket" }],
  });
  expect(await auditPath(join(root, "*.parquet"))).toMatchObject({ files: 1, verdict: "sound" });
});

describe("Hive folders", () => {
  test("are sound as DuckDB writes them", async () => {
    const root = join(scratch(), "table");
    const query = `
      SELECT ['a/b=c%', 'é +', NULL][i + 1] AS s, -i AS n, DATE '2026-01-01' + i::INT AS d, i = 1 AS b, i / 10 AS f,
             TIMESTAMPTZ '2026-01-01 01:02:03.5+00' AS t, 1.50 AS m, uuid() AS u, '\\xFF'::BLOB AS x, i
      FROM range(3) t(i)`;
    await writeQuery(root, query, "PARTITION_BY (s, n, d, b, f, t, m, u, x), WRITE_PARTITION_COLUMNS true");
    expect(await auditPath(root)).toMatchObject({ verdict: "sound", files: 3 });
  });

  test.each([
    ["v=007", "7", "sound"],
    ["V=8", "7", "unsound"],
    ["other=8", "7", "sound"],
    ["v=7", "unnest([7, NULL])", "unsound"],
    ["v=seven", "7", "incomplete"],
    ["v=__HIVE_DEFAULT_PARTITION__", "unnest(['', NULL])", "sound"],
    ["v=__HIVE_DEFAULT_PARTITION__", "7", "unsound"],
    ["v=100%", "'100%'", "sound"],
    ["v=a%20b", "unnest(['a b', 'a%20b'])", "unsound"],
    ["v=9007199254740993", "9007199254740992", "unsound"],
    ["v=2026-01-01 02%3A00%3A00", "TIMESTAMP '2026-01-01 00:00:00'", "unsound"],
    ["v=2026-01-01 02%3A00%3A00", "TIMESTAMPTZ '2026-01-01 00:00:00+00'", "incomplete"],
    ["v=2026-01-01 02%3A00%3A00+02", "TIMESTAMPTZ '2026-01-01 00:00:00+00'", "sound"],
  ])("%s over %s is %s", async (folder, values, verdict) => {
    const root = scratch();
    await writeQuery(join(root, folder, "part"), `SELECT ${values} AS v`);
    expect((await auditPath(root)).verdict).toBe(verdict);
  });

  test("count when one partition is audited alone", async () => {
    const path = integers(join(scratch(), "v=1/part"), [1, 1, 2]);
    expect((await auditPath(path)).findings).toMatchObject([
      { file: "part", kind: "partition", claimed: "1", actual: "2", row: 2 },
    ]);
  });
});

describe("a summary", () => {
  function summarised() {
    const root = scratch();
    integers(join(root, "a"), [1, 2]);
    integers(join(root, "k=1/b"), [3, 4]);
    return { root, summary: writeSummary(root, ["a", "k=1/b"]) };
  }

  test("is sound while its files are as it says", async () => {
    expect(await auditPath(summarised().root)).toMatchObject({ verdict: "sound", files: 3 });
  });

  test.each([
    ["has other values", (root) => integers(join(root, "k=1/b"), [3, 9]), { kind: "max", row_group: 1, row: 1 }],
    [
      "has more row groups",
      (root) => integers(join(root, "k=1/b"), [3, 4, 4], { rowGroupSize: 2 }),
      { kind: "row_count" },
    ],
    ["is gone", (root) => rmSync(join(root, "k=1/b")), { kind: "row_count", claimed: "2", actual: "0" }],
    ["was added", (root) => integers(join(root, "c"), [5]), { kind: "row_count", data_file: "c" }],
  ])("is false when a file %s", async (_, change, finding) => {
    const { root, summary } = summarised();
    change(root);
    for (const path of [root, summary]) {
      expect((await auditPath(path)).findings).toMatchObject([{ file: "_metadata", data_file: "k=1/b", ...finding }]);
    }
  });

  test("can be held against one file alone", async () => {
    const { root, summary } = summarised();
    const files = [versionOf(integers(join(root, "a"), [0, 2]))];
    expect(await collect(auditSummary(versionOf(summary), { root, files }))).toMatchObject([
      { file: "_metadata", findings: [] },
      { file: "_metadata", data_file: "a", findings: [{ kind: "min" }] },
    ]);
  });

  test("is not followed out of its folder", async () => {
    const { root, summary } = summarised();
    forge(summary, (file) => Object.assign(file.chunk(), { [Field.filePath]: "../a" }));
    expect(await auditPath(root)).toMatchObject({ verdict: "incomplete", unchecked: [{ row_group: 0 }] });
  });
});

describe("auditFiles", () => {
  test("reports no findings for a file that changed or went after it was listed", async () => {
    const root = scratch();
    const files = ["changed", "gone"].map((name) => versionOf(withFalseMax(join(root, name))));
    files[0].changedNs -= 1n;
    rmSync(files[1].path);
    const changed = { findings: [], unchecked: [{ cause: "changed" }] };
    expect(await collect(auditFiles(files, { root }))).toMatchObject([changed, changed]);
  });

  test("reads only the columns asked for, and gives their ranges", async () => {
    const root = scratch();
    const query = "SELECT {'n': i} AS Kept, md5(i::TEXT) AS big FROM range(40960) t(i)";
    const file = versionOf(await writeQuery(join(root, "data"), query, "ROW_GROUP_SIZE 20480"));
    const [audit] = await collect(auditFiles([file], { root, columns: ["kept"], ranges: true }));
    expect(audit.columns).toEqual(["Kept.n", "big"]);
    expect(audit.bytes_read).toBeLessThan(file.size / 4);
    const range = { min: "20480", max: "40959" };
    expect(audit.ranges).toMatchObject([
      { row_group: 0 },
      { row_group: 1, column: "Kept.n", claimed: range, actual: range },
    ]);
  });

  test("finds the same on several threads, in files that are split between them", async () => {
    const root = scratch();
    const path = await writeQuery(
      join(root, "0"),
      "SELECT i, -i AS j FROM range(900000) t(i)",
      "COMPRESSION uncompressed",
    );
    forge(path, (file) => {
      file.statistics(6, 1)[Field.max] = int64(-(10n ** 9n));
      file.group(7)[Field.groupRows] += 1n;
    });
    for (const name of ["1", "2"]) copyFileSync(path, join(root, name));
    const [alone, together] = [await auditPath(root, { threads: 1 }), await auditPath(root, { threads: 3 })];
    expect(alone.findings).toHaveLength(6);
    expect(alone.findings[0]).toMatchObject({ row_group: 6, column: "j", row: 6 * 122_880 });
    expect(together.findings).toEqual(alone.findings);
    expect(await collect(auditFiles(await tableFiles(root), { root, threads: 2 }))).toHaveLength(3);
  });
});
