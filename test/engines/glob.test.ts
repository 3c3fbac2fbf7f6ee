import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { expect, test } from "vitest";
import { glob, globMatcher } from "../../src/metadata/files/glob.js";
import { tableFiles } from "../../src/metadata/files/table-files.js";
import { scratchFolders } from "../support/scratch.js";

const scratch = scratchFolders();

function treeOf(names) {
  const root = scratch();
  for (const name of names) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), "");
  }
  return root;
}

test("a glob finds the files that DuckDB's does", async () => {
  const folders = ["", "a/", "a/b/", "a-b/", "B/", ".h/", "k=1/", "k=10/"];
  const root = treeOf(
    folders.flatMap((folder) => ["x.p", "y1.p", ".z.p", "(x).q", "é.p", "x[1].p"].map((name) => folder + name)),
  );
  symlinkSync(join(root, "a"), join(root, "linked"));
  symlinkSync(join(root, "x.p"), join(root, "a/link.p"));
  const connection = await (await DuckDBInstance.create()).connect();
  const all = glob(join(root, "**")).map(({ path }) => path);
  const folder = fc.constantFrom("*", "**", "a", "a*", "?", "[a-c]", "[!a]*", "k=1*", "linked", "none");
  const name = fc.constantFrom(
    "*",
    "**",
    "*.p",
    "x.p",
    "?.p",
    "??.p",
    "[xy]*",
    "(x).*",
    "x[1].p",
    "x[[]1].p",
    "{x,y}.p",
  );
  const pattern = fc.tuple(fc.array(folder, { maxLength: 2 }), name).map((parts) => parts.flat().join("/"));
  const property = fc.asyncProperty(pattern, async (written) => {
    fc.pre(written.split("**").length <= 2);
    const expected = await connection.runAndReadAll("FROM glob($1)", [join(root, written)]);
    // A bucket has no links, and a name there that only looks like a pattern is not looked for.
    const isPlain = (path) =>
      !/link/.test(path.slice(root.length)) && written !== "x[1].p" && !written.endsWith("/x[1].p");
    expect(all.filter(globMatcher(join(root, written))).filter(isPlain)).toEqual(
      expected.getRows().flat().filter(isPlain).sort(),
    );
    expect(glob(join(root, written)).map(({ path }) => path)).toEqual(expected.getRows().flat().sort());
  });
  await fc.assert(property, { seed: 4, numRuns: 600 });
});

test("a table's folder holds data files with any suffix or none, and no markers or sidecars", async () => {
  const data = ["_id=1/c.parquet", "a.parquet", "part=1/20270102_000_abc"];
  const root = treeOf([...data, "_SUCCESS", ".a.parquet.crc", "_temporary/0/b.parquet", "README.md", "_metadata"]);
  expect((await tableFiles(root)).map(({ path }) => relative(root, path))).toEqual(data);
});

test("a table's linked partitions are found, and a link in a circle is not followed", async () => {
  const root = treeOf(["table/a.parquet", "elsewhere/b.parquet"]);
  symlinkSync(join(root, "elsewhere"), join(root, "table/day=1"));
  symlinkSync(join(root, "table"), join(root, "elsewhere/back"));
  const found = (await tableFiles(join(root, "table"))).map(({ path }) => relative(root, path));
  expect(found).toEqual(["table/a.parquet", "table/day=1/b.parquet"]);
});

test("a Delta table is never read as a bare folder", async () => {
  await expect(tableFiles(treeOf(["a.parquet", "_delta_log/0.json"]))).rejects.toThrow(/cannot be read in full/);
});

test("many stars take no time, and a range that runs backwards matches nothing", () => {
  expect(globMatcher(`/${"*a".repeat(30)}*b`)(`/${"a".repeat(200)}`)).toBe(false);
  expect(["/m", "/z", "/0"].filter(globMatcher("/[z-a0]"))).toEqual(["/0"]);
});
