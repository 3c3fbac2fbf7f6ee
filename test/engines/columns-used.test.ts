import { expect, test } from "vitest";
import { columnsUsed } from "../../src/engines/duckdb/sql/columns-used.js";
import { expand } from "../../src/engines/duckdb/sql/expand.js";
import { Names } from "../../src/engines/duckdb/sql/names.js";
import { Parser } from "../../src/engines/duckdb/sql/parser.js";
import { connectTo, writeLake } from "../property/lake.js";
import { deterministicQuery, draw, SEED } from "../property/queries.js";
import { scratchFolders } from "../support/scratch.js";

const folder = scratchFolders()();
writeLake(folder, SEED);
const connection = await connectTo(folder);
const parser = new Parser(connection);

const COLUMNS = ["id", "day", "k", "v", "x", "s"];
const place = { database: "memory", schema: "main" };
const view = (name, sql) => ({ ...place, kind: "view", name, sql });
const names = new Names([view("facts", "FROM 'facts.parquet'"), view("dims", "FROM 'dims.parquet'")], place);

async function usedBy(sql) {
  const used = columnsUsed((await expand(sql, names, parser)).query);
  return used.includes("*") ? COLUMNS : COLUMNS.filter((column) => used.includes(column));
}

const CASES = [
  ["SELECT count(*) FROM facts", ""],
  ["SELECT max(V) FROM facts f WHERE f.day > 3 ORDER BY min(x)", "day v x"],
  ["SELECT total FROM (SELECT k, sum(v) AS total, max(s) AS top FROM facts GROUP BY k)", "k v"],
  ["SELECT n FROM (SELECT id AS n, s, x FROM facts WHERE day = 1)", "id day"],
  ["SELECT b FROM (SELECT v + 1 AS a, a * 2 AS b, s FROM facts)", "v"],
  ["WITH a AS (FROM facts), b AS (FROM a WHERE k = 1), unread AS (SELECT s FROM a) SELECT v FROM b", "k v"],
  ["SELECT name FROM dims JOIN facts USING (k)", "k"],
  ["SELECT id FROM facts f WHERE EXISTS (SELECT * FROM dims WHERE w = f.v)", "id v"],
  ["SELECT id, t FROM facts, LATERAL (SELECT v + 1 AS t)", "id v"],
  ["SELECT count(*) FROM (SELECT DISTINCT k, s FROM facts)", "k s"],
  ["SELECT count(*) FROM (SELECT k, s, count(*) FROM facts GROUP BY 1, 2)", "k s"],
  ["SELECT count(*) FROM (SELECT k FROM facts UNION SELECT v FROM facts)", "k v"],
  ["SELECT id FROM (SELECT * REPLACE (v AS id) FROM facts)", "id v"],
  ...[
    "FROM facts",
    "SELECT f FROM facts f",
    "SELECT b FROM facts f(a, b)",
    "WITH c(a, b) AS (FROM facts) SELECT b FROM c",
    "SELECT #2 FROM facts",
    "SELECT max(COLUMNS('^d')) FROM facts",
    "SELECT count(*) FROM facts WHERE COLUMNS(*) IS NOT NULL",
    "SELECT count(*) FROM (SELECT DISTINCT * FROM facts)",
    "SELECT name FROM facts NATURAL JOIN dims",
    "SELECT a FROM (SELECT * RENAME (day AS a) FROM facts)",
    "SELECT count(*) FROM (PIVOT facts ON k IN (1) USING max(v))",
  ].map((sql) => [sql, COLUMNS.join(" ")]),
];

test.each(CASES)("%s uses: %s", async (sql, expected) => {
  expect((await usedBy(sql)).join(" ")).toBe(expected);
});

test("no column outside those used can change an answer", async () => {
  const generated = draw(deterministicQuery, SEED, 150).filter(({ kind }) => !/macro|float/i.test(kind));
  const answer = async (sql) => (await connection.runAndReadAll(sql)).getRowsJson().map(JSON.stringify).sort();
  let narrowed = 0;
  for (const sql of [...CASES.map(([text]) => text), ...generated.map((query) => query.sql)]) {
    const used = await usedBy(sql);
    if (used.length === COLUMNS.length) continue;
    const blanked = COLUMNS.map((column) => (used.includes(column) ? column : `NULL AS ${column}`));
    const before = await answer(sql);
    await connection.run(`CREATE TEMP VIEW facts AS SELECT ${blanked} FROM memory.facts`);
    expect(await answer(sql), sql).toEqual(before);
    await connection.run("DROP VIEW temp.facts");
    narrowed++;
  }
  expect(narrowed).toBeGreaterThan(80);
});
