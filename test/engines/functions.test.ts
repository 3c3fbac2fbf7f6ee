import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { tokenise } from "../../src/core/sql/tokens.js";
import * as known from "../../src/engines/duckdb/sql/functions.js";

const connection = await (await DuckDBInstance.create()).connect();
const functions = (await connection.runAndReadAll("FROM duckdb_functions()")).getRowObjectsJson();
const namesOf = (list) => [...new Set(list.map(({ function_name }) => function_name))];

const isUnstable = (name) =>
  [known.REFUSED, known.SESSION, known.RANDOM, known.CLOCKS].some((group) => group.has(name));

test("every aggregate is classified", () => {
  const aggregates = namesOf(functions.filter(({ function_type }) => function_type === "aggregate"));
  expect(aggregates.length).toBeGreaterThan(50);
  expect(aggregates.filter((name) => !known.isAggregate(name))).toEqual([]);
});

test("every function that DuckDB calls unstable is classified", () => {
  const unstable = namesOf(functions.filter(({ stability }) => stability && stability !== "CONSISTENT"));
  expect(unstable.filter((name) => !isUnstable(name))).toEqual(["error"]);
});

test("no built-in macro hides an aggregate, a clock or a subquery", () => {
  const isSuspect = (word, next) => word === "select" || isUnstable(word) || (known.isAggregate(word) && next === "(");
  const hiding = functions.filter(({ function_type, macro_definition }) => {
    const words = tokenise(macro_definition ?? "").map(({ text }) => text.toLowerCase().replaceAll('"', ""));
    return function_type === "macro" && words.some((word, index) => isSuspect(word, words[index + 1]));
  });
  expect(hiding.length).toBeGreaterThan(10);
  expect(namesOf(hiding).filter((name) => !isUnstable(name) && !known.UNSETTLED_AGGREGATES.has(name))).toEqual([]);
});
