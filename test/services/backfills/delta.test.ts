import { expect, test } from "vitest";
import { add, commit, header } from "../../support/delta-log.js";
import { changes, details, rows, startLake } from "./support.js";

const { newTable } = await startLake(4);
const COLUMNS = { id: "long", tenant: "integer", amount: "long", name: "string", zip: "string" };
const OPTIONS = { partitionColumns: ["zip"] };

const inZip = (path, zip, stats = {}) => add(path, stats, { partitionValues: { zip } });
const remove = (path) => ({ remove: { path } });

async function begun(options) {
  const table = newTable();
  for (const [index, file] of ["a", "b", "c"].entries()) await table.write(file, rows(100 * index));
  commit(table.folder, 0, [...header(COLUMNS, OPTIONS), inZip("a", "10"), inZip("b", "10"), inZip("c", "20")]);
  await table.begin(options);
  return table;
}

test("only the log's live files count, in the log's partitions", async () => {
  const table = await begun({ expectUnchanged: true, where: "zip LIKE '1%'" });
  await table.write("ab", `FROM ${table.read("a", "b")}`);
  await table.write("uncommitted", rows(0));
  commit(table.folder, 1, [remove("a"), remove("b"), inZip("ab", "10")]);
  const report = await table.end();
  expect([report.state, report.before.table_version, report.after.table_version]).toEqual(["passed", "0", "1"]);
  expect(changes(report)).toEqual({ a: "removed", b: "removed", ab: "added" });
  expect(report.partitions.map(({ partition, change }) => `${partition} ${change}`)).toEqual([
    "zip=10 layout",
    "zip=20 none",
  ]);
});

test.each([
  ["a false bound for an old file", [inZip("a", "10", { maxValues: { id: 5 } })], /false claim/],
  ["another partition for an old file", [inZip("c", "30")], /outside --where changed/],
  [
    "a dropped column",
    header({ id: "long", tenant: "integer", amount: "long", zip: "string" }, OPTIONS),
    /outside --where changed/,
  ],
])("a commit that writes no file fails with %s", async (_, actions, detail) => {
  const table = await begun({ where: "zip = '10'" });
  commit(table.folder, 1, actions);
  const report = await table.end();
  expect([report.state, details(report)]).toEqual(["failed", expect.stringMatching(detail)]);
});
