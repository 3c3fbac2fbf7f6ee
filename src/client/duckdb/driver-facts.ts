import type { DuckDBConnection } from "@duckdb/node-api";
import { rowsOf, SYSTEM } from "../../engines/duckdb/catalogue.js";

const FUNCTIONS_SQL = `SELECT DISTINCT function_name AS name FROM ${SYSTEM}.duckdb_functions() WHERE internal`;

/** What is the same for every connection of one copy of the driver. */
export interface DriverFacts {
  version: string;
  /** Older versions have other settings, another syntax tree and no row-group counters. */
  isSupported: boolean;
  builtInFunctions: Set<string>;
}

const known = new WeakMap<object, DriverFacts>();

export async function driverFacts(connection: DuckDBConnection): Promise<DriverFacts> {
  const facts = known.get(connection.constructor) ?? (await read(connection));
  known.set(connection.constructor, facts);
  return facts;
}

async function read(connection: DuckDBConnection): Promise<DriverFacts> {
  const [{ version } = { version: "" }] = await rowsOf<{ version: string }>(
    connection,
    `SELECT ${SYSTEM}.version() AS version`,
  );
  const functions = await rowsOf<{ name: string }>(connection, FUNCTIONS_SQL);
  return {
    version,
    isSupported: version.startsWith("v2."),
    builtInFunctions: new Set(functions.map(({ name }) => name)),
  };
}
