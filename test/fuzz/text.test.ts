import { expect } from "vitest";
import { UsageError } from "../../src/core/errors.js";
import { duration, size } from "../../src/core/quantity.js";
import { shapeOf } from "../../src/core/sql/shape.js";
import { firstTable, tokenise } from "../../src/core/sql/tokens.js";
import { Inconclusive } from "../../src/core/verdict.js";
import { asSql, parseRead } from "../../src/engines/pyarrow/read.js";
import { callsIn, outline, print } from "../../src/engines/sql/outline.js";
import { formatValue } from "../../src/metadata/auditor/format-value.js";
import { namesTimeZone, parseNearest } from "../../src/metadata/auditor/parse-value.js";
import { escapeGlob, globMatcher } from "../../src/metadata/files/glob.js";
import { hivePartitions } from "../../src/metadata/files/hive-partitions.js";
import { fuzz, orRefusal } from "./fuzz.js";
import { mutateText } from "./mutations.js";

const QUERIES = [
  `SELECT a.b, -1.5e3, 'it''s', E'\\'', $t$x$t$ FROM "t""u" /* a /* b */ */ WHERE c IN (1, 2) AND d[1] = $1 -- end`,
  "WITH x AS (SELECT `a`, {'k': 0xff} FROM s.t) SELECT count(*) OVER (ORDER BY a) FROM x LIMIT ?;",
];
const SQL_PIECES = [..."'\"`\\$()[]{},.;-#?e1 \n\0é\ud800", "/*", "*/", "--", "$a$", "from ", "select ", "😀"];
const SYSTEMS = ["duckdb", "postgresql", "trino", "clickhouse", "mysql", "hive"];

fuzz("tokens lie in the text, in order, and give a shape", 400, (random) => {
  const sql = mutateText(random, random.pick(QUERIES), SQL_PIECES);
  const tokens = tokenise(sql, random.pick(SYSTEMS));
  const isInPlace = ({ text, at }, index) =>
    text !== "" && sql.startsWith(text, at) && at + text.length <= (tokens[index + 1]?.at ?? sql.length);
  expect(tokens.every(isInPlace)).toBe(true);
  expect(shapeOf(tokens).text.length).toBeLessThanOrEqual(8192);
  firstTable(tokens);
});

fuzz("an outline is printed as the tokens that were examined", 400, async (random) => {
  const system = random.pick(SYSTEMS);
  const query = await orRefusal(Inconclusive, () =>
    outline(mutateText(random, random.pick(QUERIES), SQL_PIECES), system),
  );
  if (!query) return;
  callsIn(query);
  const textsOf = (level) => level.flatMap(({ text, inside }) => [text, ...textsOf(inside ?? [])]);
  const printed = tokenise(print(query), system).filter(({ text }) => !/^[)\]}]$/.test(text));
  expect(printed.map(({ text }) => text).join("\n")).toBe(textsOf(query).join("\n"));
});

const READ = `{"table": "t", 'columns': ["a"], "filters": [[("a", ">=", -1.5), ("b", "in", {b'\\x00', None, nan})]]}`;

fuzz("a PyArrow read", 400, async (random) => {
  const text = mutateText(random, READ, [...SQL_PIECES, ":", "b'", "\\x", "constructor", "True"]);
  const read = await orRefusal(Error, () => parseRead(text));
  if (read) expect(asSql(read)).toMatch(/^SELECT /);
});

fuzz("a quantity is in its range, or refused", 400, (random) => {
  const text = mutateText(random, random.pick(["1.5 GiB", "30s"]), [..."09. -e", "ms", "constructor"]);
  const { data = 1 } = random
    .pick([size, duration])("1s", 1, 2 ** 40, "in range")
    .safeParse(text);
  expect(data >= 1 && data <= 2 ** 40).toBe(true);
});

fuzz("a glob", 400, async (random) => {
  const pattern = mutateText(random, "/t/**/k=[!a-c]?/*a*.p", [..."*?[]!-^\\/az(é", "*a", "**/", "[z-a]"]);
  await orRefusal(UsageError, () => {
    globMatcher(pattern)(`/t/x/k=dd/${"a".repeat(200)}`);
    expect(globMatcher(escapeGlob(pattern))(pattern)).toBe(true);
  });
});

const VALUES = [
  ["-12.50e1", { name: "decimal", scale: 2 }],
  ["1.5e-3", { name: "float", bits: 16 }],
  ["2026-01-01", { name: "date" }],
  ["2026-01-01 02%3A00%3A00.5+02", { name: "timestamp", fractionDigits: 6, utc: true }],
  ["01:02:03.5", { name: "time", fractionDigits: 3 }],
  ["f79c3e09-677c-4bbd-a479-3f349cb785e7", { name: "uuid" }],
  ["a\\xFF", { name: "binary" }],
];

fuzz("a Hive folder's name, as a value of each type", 600, (random) => {
  const [valid, type] = random.pick(VALUES);
  const folder = mutateText(random, `k=${valid}`, [..."09%=/+-:. eZ", "%ff", "%00", "\\x"]);
  for (const text of hivePartitions("/t", `/t/${folder}/part`).flatMap(({ readings }) => readings)) {
    const value = text === null ? undefined : parseNearest(text, type);
    if (value !== undefined) expect(formatValue(value, type)).not.toContain("\0");
    namesTimeZone(text ?? "");
  }
});
