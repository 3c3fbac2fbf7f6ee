import fc from "fast-check";
import { expect, test } from "vitest";
import { quoteString } from "../../src/core/sql/quote.js";
import { shapeOf } from "../../src/core/sql/shape.js";
import { tokenise } from "../../src/core/sql/tokens.js";

const shape = (sql, system?) => shapeOf(tokenise(sql, system));

test("literals, comments, case, spacing and list lengths are not part of a shape", () => {
  const expected = "select sum(x), t.y from t where a = ? and b in (?) and c > ?::date";
  for (const sql of [
    "SELECT sum(x), t.y FROM t WHERE a = 1 AND b IN (1) AND c > '2027-01-01'::DATE",
    "\ufeff-- report\r\nselect SUM( x ),t . y\tfrom T /* a /* nested */ it's */ where a=-1.5e3 and b in (1, -2, $1) and c>?::date ;",
  ]) {
    expect(shape(sql)).toEqual(shape(expected));
  }
  expect(shape(expected).text).toBe(expected);
});

test("what is not a literal is part of it", () => {
  const hashes = ["a - 1", "a + 1", "a, 1", "a, 1, 2", '"A"', "a1", "a2"].map(
    (list) => shape(`SELECT ${list} FROM t`).hash,
  );
  expect(new Set(hashes).size).toBe(hashes.length);
});

test.each([
  ["'it''s secret'"],
  ["E'a\\'secret'"],
  ["$$secret$$"],
  ["0o1234"],
  ["$q$ $$ secret $q$"],
  ["'secret, cut short"],
  ["'a\\' secret'", "clickhouse"],
  ["‘it's secret’", "clickhouse"],
  ["/* in s3://lake/* */ 'a */ secret'", "trino"],
  ['"secret"', "mysql"],
  ...["# secret", "#!secret", "// it's secret", "-- a\rsecret"].map((comment) => [`${comment}\n'b'`, "clickhouse"]),
  ["1 #secret", "mysql"],
  ["1 # secret", "mariadb"],
])("%s leaves nothing behind", (literal, system = undefined) => {
  expect(shape(`SELECT * FROM t WHERE a = ${literal}`, system).text).toBe("select * from t where a = ?");
});

test("# and // stay operators where they are", () => {
  expect(shape("SELECT a # b", "postgresql").text).toContain("b");
  expect(shape("SELECT a // b", "duckdb").text).toContain("b");
});

test("no string can leak into a shape", () => {
  const text = fc.string({ unit: fc.constantFrom("'", '"', "\\", "$", "-", "/", "*", "a", "\n", "é", ";") });
  const property = fc.property(text, (value) => shape(`SELECT f(${quoteString(value)}) x`).text === "select f(?) x");
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test("long and hostile text is split without overflow", () => {
  for (const unit of ["''", "/*", "$a", "(", "1.", '""', "\\'"]) {
    expect(shape(`SELECT '${unit.repeat(130_000)}`).hash).toHaveLength(16);
    expect(shape(`SELECT ${unit.repeat(130_000)}`, "mysql").hash).toHaveLength(16);
  }
});
