import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { times, writeTable } from "../support/parquet.js";
import { draw, SEED } from "./queries.js";

const ROWS_PER_FILE = 400;
const ROWS_PER_DAY = 20;
const ROWS_PER_GROUP = 100;
export const FILES = 3;
const GROUPS_PER_FILE = ROWS_PER_FILE / ROWS_PER_GROUP;

const cell = fc.record({
  k: fc.integer({ min: 0, max: 5 }),
  v: fc.option(fc.integer({ min: -20, max: 20 }), { freq: 8 }),
  x: fc.integer({ min: -3000, max: 1_000_000 }).map((value) => value / 997),
  s: fc.integer({ min: 0, max: 30 }).map((value) => `s${value}`),
});

/** Files past the first three go round the same days again, as late arrivals do. */
export function writeFacts(folder, part, seed, lie?) {
  const cells = draw(cell, seed + part, ROWS_PER_FILE);
  const ids = times(ROWS_PER_FILE, (row) => part * ROWS_PER_FILE + row);
  const of = (name) => cells.map((row) => row[name]);
  const columns = {
    id: ["INT32", ids],
    day: ["INT32", ids.map((id) => Math.floor(id / ROWS_PER_DAY) % 60)],
    k: ["INT32", of("k")],
    v: ["INT32", of("v")],
    x: ["DOUBLE", of("x")],
    s: ["STRING", of("s")],
  };
  writeTable(join(folder, "facts", `part-${part}.parquet`), columns, ROWS_PER_GROUP, lie);
}

export function writeLake(folder, seed) {
  for (let part = 0; part < FILES; part++) writeFacts(folder, part, seed);
  const columns = {
    k: ["INT32", [0, 1, 2, 3, 4, 9]],
    name: ["STRING", ["a", "b", "c", "d", "e", "f"]],
    w: ["INT32", [1, 4, 5, 9, 10, 11]],
  };
  writeTable(join(folder, "dims.parquet"), columns, 3);
}

export const faults = fc.record({
  bound: fc.constantFrom("min_value", "max_value"),
  by: fc.integer({ min: 1, max: 4 }),
  groups: fc.uniqueArray(fc.nat(FILES * GROUPS_PER_FILE - 1), { minLength: 4, maxLength: 10 }),
});

export function plant(folder, { bound, by, groups }) {
  writeLake(folder, SEED);
  for (let part = 0; part < FILES; part++) {
    writeFacts(folder, part, SEED, (statistics, column, group) => {
      if (column !== "day" || !groups.includes(part * GROUPS_PER_FILE + group)) return;
      statistics[bound] += bound === "min_value" ? by : -by;
    });
  }
}

export async function connectTo(folder) {
  const connection = await (
    await DuckDBInstance.create(":memory:", { disable_database_invalidation: "true" })
  ).connect();
  await connection.run(`
    CREATE VIEW facts AS FROM read_parquet('${folder}/facts/*.parquet');
    CREATE VIEW dims AS FROM '${folder}/dims.parquet';
    CREATE MACRO bucket(value, size := 7) AS value // size;
    CREATE MACRO facts_since(first_day) AS TABLE FROM facts WHERE day >= first_day`);
  return connection;
}
