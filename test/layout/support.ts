import { DuckDBInstance } from "@duckdb/node-api";
import { inspect } from "../../src/engines/duckdb/layout/inspect.js";
import { Footers } from "../../src/metadata/layout/footers.js";
import { summarise } from "../../src/metadata/layout/summary.js";
import { sourceOf } from "../support/sources.js";

export const layoutOf = async (path) => summarise(await Footers.read(path));

export const inspector = (scratch) => (path, where, draw?) =>
  inspect({ source: sourceOf({ tables: { t: path } }), path, where, draw }, scratch);

/** Runs statements in a DuckDB of their own, and gives the rows of the last. */
export async function duck(sql) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(sql)).getRowsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
