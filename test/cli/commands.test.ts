import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { raiseMinimum, writeNumbers, writeTable } from "../support/parquet.js";
import { freePort, listenOnLoopback } from "../support/ports.js";
import { scratchFolders } from "../support/scratch.js";

const cwd = scratchFolders()();
writeNumbers(join(cwd, "orders", "part-0.parquet"), raiseMinimum);
writeTable(join(cwd, "names.parquet"), { v: ["INT32", [1000]], name: ["STRING", ["\u009b2Jbell"]] }, 1);
writeFileSync(join(cwd, "lake.yaml"), "sources:\n  lake: { engine: duckdb, tables: { orders: orders } }");
writeFileSync(join(cwd, "moved.yaml"), "sources:\n  lake: { engine: duckdb, tables: { orders: gone } }");
const other = createServer((_, response) => response.end("hello"));
const takenPort = await listenOnLoopback(other);
const nobody = `http://127.0.0.1:${await freePort()}`;
afterAll(() => other.close());

const run = (...args) => cli(args, { cwd });

test("a relative glob is not widened or lost by wildcards in the current folder's name", async () => {
  const folder = join(cwd, "Zoë's [1] a*");
  writeNumbers(join(folder, "t", "part-0.parquet"));
  writeNumbers(join(cwd, "Zoë's 1 another", "t", "part-0.parquet"), raiseMinimum);
  expect((await cli(["audit", "t/*.parquet"], { cwd: folder })).code).toBe(0);
  const query = "FROM t JOIN read_parquet('t/*.parquet') USING (id) WHERE t.v < 1001";
  expect((await cli(["check", "--table", "t=t/*.parquet", query], { cwd: folder })).stdout).toMatch(/^match/);
});

test("check prints JSON alone, and exits by its verdict", async () => {
  const side = (rows, groups_read) => ({ rows, groups_read, groups_considered: 4, bytes_opened: expect.any(Number) });
  const mismatch = await run("check", "--table", "t=orders", "--json", "SELECT id FROM t WHERE v < 1001");
  expect(mismatch).toMatchObject({ code: 1, stderr: "" });
  expect(JSON.parse(mismatch.stdout)).toMatchObject({
    verdict: "mismatch",
    reason: null,
    missing_rows: [{ id: 100 }],
    extra_rows: [],
    pruned: side(100, 1),
    reference: side(101, 4),
  });
  expect(
    (await run("check", "--config", "lake.yaml", "--source", "lake", "-- note\nFROM orders WHERE v = 0;")).code,
  ).toBe(0);
  const stopped = await run(
    "check",
    "--table",
    "t=orders/*.parquet",
    "--time",
    "1s",
    "SELECT sum(range) FROM range(1e14::BIGINT)",
  );
  expect(stopped).toMatchObject({ code: 3, stdout: expect.stringContaining("inconclusive (over_budget)") });
});

test("check takes several tables, and prints values from them as text", async () => {
  const { code, stdout } = await run(
    "check",
    "--table",
    "t=orders",
    "--table",
    "n=names.parquet",
    "SELECT name FROM t JOIN n USING (v)",
  );
  expect(code).toBe(1);
  expect(stdout).toContain('{"name":"\\u{9b}2Jbell"}');
});

test.each([
  [["check", "--table", "t=ordres", "FROM t"], /no data files at .*ordres\. Give a Parquet file/],
  [["check", "--table", "orders", "FROM t"], /--table takes NAME=PATH/],
  [["check", "--config", "lake.yaml", "--source", "lak", "FROM t"], /no source named lak\. Give --source one of: lake/],
  [["check", "FROM t"], /Name the data with --table/],
  [["serve", "--config", "none.yaml"], /none\.yaml: it does not exist\. Give --config/],
  [["serve", "--config", "moved.yaml"], /Table orders: .*gone does not exist/],
  [["serve", "--port", "http"], /--port must be a whole number from 0 to 65535/],
  [["serve", "--port", String(takenPort)], /Port \d+ is in use\. .* another --port/],
  [["serve", "--port", "0", "--data-dir", "lake.yaml"], /Cannot keep the store in .* Give --data-dir/],
  [["status", "--url", nobody], /No service answers at .* Start it with prunewatch serve/],
  [["status", "--url", `http://127.0.0.1:${takenPort}`], /is not prunewatch/],
  [["statsu"], /unknown command 'statsu' \(Did you mean status\?\)/],
])("a mistake gets one line with its cause and fix: case %#", async (args, message) => {
  const { code, stdout, stderr } = await run(...args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(/^prunewatch: .*\n$/);
  expect(stderr).toMatch(message);
});

test("doctor tries each table, and says when it could not ask the service", async () => {
  const { code, stdout } = await run("doctor", "--config", "lake.yaml", "--url", nobody);
  expect(code).toBe(3);
  expect(stdout).toMatch(/ok {4}table lake.orders: 1 file.*\nFAIL {2}service: No service answers/);
});

test("the demo catches its planted fault, whatever its folder is named", async () => {
  const TMPDIR = mkdtempSync(join(cwd, `Zoë's "own" [1] a*? {b,c} 5%#`));
  const { code, stdout } = await cli(["demo", "--once"], { cwd, env: { TMPDIR } });
  expect(code).toBe(0);
  const [, revenueAndChecksum] = /clustered +1 of 18 .*?iB +(\S+ +v1:\w+)/.exec(stdout);
  expect(stdout).toMatch(new RegExp(`shuffled +18 of 18 .*${revenueAndChecksum}`));
  expect(stdout).toMatch(/random +32 of 32 .*\n +by_time +\d of 32 /);
  expect(stdout).toMatch(/full scan +15 of 15 +120 of 120 .* 100% +match/);
  expect(stdout).toMatch(/all three +1 of 15 +1 of 120 /);
  expect(stdout).toMatch(/narrowed +0 of 18 .*mismatch\n +widened .* match\n +no-statistics .* match/);
  expect(stdout).toMatch(/compact-orders .* passed\n +add-tax .* failed, and since fixed\n +fix-statistics .* passed/);
});
