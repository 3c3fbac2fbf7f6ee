import fc from "fast-check";
import { expect, test } from "vitest";
import { executedQuery } from "../../src/collector/trino/statement.js";
import { conceal, redact } from "../../src/core/secret.js";
import { readLiteral } from "../../src/engines/pyarrow/literal.js";
import { tiesOf } from "../../src/engines/sql/choices.js";
import { outline, print } from "../../src/engines/sql/outline.js";
import { settleSums, settleTies } from "../../src/engines/sql/settle.js";

const read = (sql) => outline(sql, "postgresql");
const spaced = (query) => print(query).trim().replace(/ +/g, " ");

test("what is printed has no comments, and reads back as itself", () => {
  const piece = fc.constantFrom(
    ..."a 1 , + (b) [2] 'x' 'it''s' E'\\'' $$;$$ \"c\" /*(*/ $1 .".split(" "),
    " ",
    "-- )\n",
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const printed = print(read(`SELECT ${pieces.join(" ")}`));
      expect(printed).not.toMatch(/\/\*|--/);
      expect(print(read(printed))).toBe(printed);
    }),
    { seed: 1 },
  );
});

test.each([
  ["SELECT t.limit, 'limit' FROM t WHERE EXISTS (SELECT FROM u LIMIT 1)", "none"],
  ["(SELECT a FROM t ORDER BY a FETCH FIRST 3 ROWS ONLY)", "final_cut"],
  ["SELECT a FROM t LIMIT 3 OFFSET 1", "inner"],
  ["SELECT a FROM t LIMIT 1 BY b", "inner"],
  ["SELECT * FROM (SELECT a FROM t LIMIT 3) few", "inner"],
])("the ties of %s are %s", (sql, ties) => {
  expect(tiesOf(read(sql))).toBe(ties);
});

test("a settled query orders by its own columns, sums exactly and counts its rows", () => {
  const query = read("SELECT sum(DISTINCT x) FROM (SELECT x, y FROM t ORDER BY k LIMIT 3) few");
  expect(spaced(settleSums(settleTies(query, 1, true), { names: /^sum$/, exact: (value) => `exact(${value})` }))).toBe(
    "SELECT sum(DISTINCT exact( x)) , count(*) FROM (SELECT x, y FROM t ORDER BY k , 1 DESC NULLS FIRST, 2 DESC NULLS FIRST LIMIT 3) few",
  );
});

test("any text and integer in JSON is read as a literal without loss", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.bigInt(), (text, integer) => {
      expect(readLiteral(`(${JSON.stringify(text)}, ${integer}, None,)`)).toEqual([
        text,
        { number: String(integer) },
        null,
      ]);
    }),
    { seed: 1 },
  );
  expect(readLiteral(String.raw`'it\'s "\xe9" \\x'`)).toBe('it\'s "é" \\x');
});

test("Trino's parameters are written into the prepared text", () => {
  expect(executedQuery("EXECUTE q USING ARRAY[1, 2], -3, 4", "SELECT '?', ?, 1-? LIMIT ?").replace(/ +/g, " ")).toBe(
    "SELECT '?', (ARRAY[1, 2]) , 1- (-3) LIMIT 4 ",
  );
});

test("a message loses the URL and its password, however that is spelt", () => {
  const url = "postgres://app:p%40ss@db/orders";
  expect(redact(`${url} refused p@ss and p%40ss`, conceal(url))).toBe("*** refused *** and ***");
});
