import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { DuckDBInstance } from "@duckdb/node-api";
import { tableSql } from "../../src/engines/duckdb/table-sql.js";
import { listTable } from "../../src/metadata/files/table-files.js";
import { installed } from "./installed.js";

/** Runs Python with `deltalake` or `pyiceberg`, and gives what it prints. The code finds `values` as variables. */
export async function python(writer: "delta" | "iceberg", code, values = {}) {
  const prelude = "import json, os, sys, pyarrow as pa\nglobals().update(json.loads(sys.argv[1]))";
  // Arrow's threads can abort an orderly exit.
  const script = `${prelude}\n${code}\nsys.stdout.flush()\nos._exit(0)`;
  return (await promisify(execFile)(installed(`${writer}/bin/python`), ["-c", script, JSON.stringify(values)])).stdout;
}

/** Runs a query in which `t` is a Delta or Iceberg table as prunewatch reads it. */
export async function queryTable(path, sql, version?) {
  const { schema, files } = await listTable(path, version);
  const instance = await DuckDBInstance.create();
  try {
    const connection = await instance.connect();
    return (await connection.runAndReadAll(`WITH t AS (${await tableSql(schema, files)}) ${sql}`)).getRowsJson();
  } finally {
    instance.closeSync();
  }
}

/** What an audit holds against a table, in a form that is easy to compare. */
export const faultsOf = (notes) => notes.map(({ column, kind, field }) => `${column} ${kind} ${field}`).sort();
