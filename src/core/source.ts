import type { Secret } from "./secret.js";

/** The limits of one rerun, however many runs it takes. */
export interface Budget {
  seconds: number;
  memoryBytes: number;
  /** The size of the files that a query may name. */
  bytes: number;
  /** The rows that a result may have. */
  rows: number;
  threads: number;
  /** The shares of wall-clock time that the service may spend on this source's reruns, and on its audit. */
  share: number;
  auditShare: number;
  /** The samples that may wait for a rerun. */
  backlog: number;
}

export interface Table {
  /** An absolute file, folder or glob. */
  path: string;
  layoutVersion?: string;
}

export type EngineName = "duckdb" | "postgres" | "clickhouse" | "pyarrow" | "trino";

/** Data that reruns may read, and the engine that reads it. */
export interface Source {
  name: string;
  engine: EngineName;
  /** The server that reruns go to, for an engine that has one. */
  url?: Secret;
  /** Takes the reruns in place of `url`. */
  replicaUrl?: Secret;
  /** For DuckDB: the absolute path of a database file, whose tables and views a query may read. */
  database?: string;
  /** The interpreter that has PyArrow: an absolute path, or a name on the PATH. */
  python?: string;
  /** For Trino: the `catalog.schema` in which a drill makes its table. */
  drillSchema?: string;
  /** For a drill: prunewatch's own statements, which make temporary objects in the rerun's session. */
  setUp?: string;
  /** The database in `url`. Without a `namespace`, spans that name another are not this source's. */
  urlNamespace?: string;
  /** Matched against `db.namespace` when a span names no source. */
  namespace?: string;
  /** The tables that are files. A server's own tables are not listed: its grants say what a rerun may read. */
  tables: Record<string, Table>;
  /** Absolute folders under which a query may name files. */
  roots: string[];
  budget: Budget;
}

const GIB = 2 ** 30;

export const DEFAULT_BUDGET: Budget = {
  seconds: 30,
  memoryBytes: GIB,
  bytes: 20 * GIB,
  rows: 10_000_000,
  threads: 1,
  share: 0.1,
  auditShare: 0.1,
  backlog: 100_000,
};

/** SQL names ignore case. */
export function tableName({ tables }: Pick<Source, "tables">, name: string): string | undefined {
  return Object.keys(tables).find((key) => key.toLowerCase() === name.toLowerCase());
}

export function findTable(source: Source, name: string): Table | undefined {
  const key = tableName(source, name);
  return key === undefined ? undefined : source.tables[key];
}

/** A source on a server may have none, and then there is nothing for the audit to read. */
export function hasFiles({ url, tables, roots }: Source): boolean {
  return !url || Object.keys(tables).length + roots.length > 0;
}
