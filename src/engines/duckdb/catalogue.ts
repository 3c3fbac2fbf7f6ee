import type { DuckDBConnection } from "@duckdb/node-api";
import { quoteIdentifier, quoteString } from "../../core/sql/quote.js";
import { type Token, tokenise } from "../../core/sql/tokens.js";
import type { Definition, MacroParameter, Place } from "./context.js";

/** Every function in prunewatch's own SQL is qualified, since a macro of the application's could hide it. */
export const SYSTEM = "system.main";

const PLACE = "database_name AS database, schema_name AS schema";

const RELATIONS_SQL = `
  SELECT 'view' AS kind, ${PLACE}, view_name AS name, sql, '' AS type FROM ${SYSTEM}.duckdb_views() WHERE NOT internal
  UNION ALL SELECT 'table', ${PLACE}, table_name, '', '' FROM ${SYSTEM}.duckdb_tables() WHERE NOT internal
  UNION ALL SELECT 'variable', 'temp', 'main', name, value, type FROM ${SYSTEM}.duckdb_variables()`;

const MACROS_SQL = `
  SELECT function_type AS kind, ${PLACE}, function_name AS name, macro_definition AS sql, parameters, parameter_types
  FROM ${SYSTEM}.duckdb_functions() WHERE NOT internal AND function_type IN ('macro', 'table_macro')`;

type MacroRow = Omit<Definition, "parameters"> & { parameters: string[]; parameter_types: (string | null)[] };

export async function rowsOf<Row>(connection: DuckDBConnection, sql: string): Promise<Row[]> {
  return (await connection.runAndReadAll(sql)).getRowObjectsJson() as Row[];
}

export async function readHome(connection: DuckDBConnection): Promise<Place> {
  const [home] = await rowsOf<Place>(
    connection,
    `SELECT ${SYSTEM}.current_database() AS database, ${SYSTEM}.current_schema() AS schema`,
  );
  return home as Place;
}

/** Views, tables and variables. */
export async function readRelations(connection: DuckDBConnection): Promise<Definition[]> {
  const rows = await rowsOf<Definition & { type: string }>(connection, RELATIONS_SQL);
  return rows.map(({ type, ...row }) => {
    if (row.kind === "variable")
      return { ...row, sql: row.sql === "NULL" ? row.sql : `CAST(${quoteString(row.sql)} AS ${type})` };
    return row.kind === "view" ? { ...row, ...splitView(row.sql) } : row;
  });
}

/** From `CREATE VIEW name (columns) AS query`. */
function splitView(statement: string): Pick<Definition, "sql" | "columns"> {
  const tokens = tokenise(statement);
  const as = tokens.findIndex(({ text }) => text === "AS");
  const [declared] = bracketedLists(tokens.slice(0, as));
  return { sql: statement.slice(tokens[as + 1]?.at), columns: declared?.map(([name]) => unquote(name)) };
}

export async function readMacros(connection: DuckDBConnection): Promise<Definition[]> {
  const rows = await rowsOf<MacroRow>(connection, MACROS_SQL);
  if (rows.length === 0) return [];
  const calls = rows.map((row) => `(${quoteString(wrongCall(row))})`).join(", ");
  const errors = await rowsOf<{ json: string }>(
    connection,
    `SELECT ${SYSTEM}.json_serialize_plan(sql) AS json FROM (VALUES ${calls}) AS calls(sql)`,
  );
  return rows.map(({ parameters: names, parameter_types: types, ...macro }, row) => {
    const defaults = defaultsIn(JSON.parse(errors[row]?.json ?? "{}").error_message ?? "", names);
    const describe = (name: string, index: number): MacroParameter => ({
      name,
      type: types[index] ?? undefined,
      default: defaults[index],
    });
    return { ...macro, parameters: names.map(describe) };
  });
}

/** The catalogue leaves out default values, but the error for a wrong call lists each signature in full. */
function wrongCall({ kind, database, schema, name }: MacroRow): string {
  const call = `${[database, schema, name].map(quoteIdentifier).join(".")}("?" := NULL)`;
  return kind === "macro" ? `SELECT ${call}` : `FROM ${call}`;
}

function defaultsIn(error: string, names: string[]): (string | undefined)[] {
  const signatures = error.slice(error.indexOf("\n"));
  const signature = bracketedLists(tokenise(signatures)).find(
    (parameters) => parameters.map(([name]) => unquote(name)).join() === names.join(),
  );
  return (signature ?? []).map((tokens) => {
    const assignment = tokens.findIndex(({ text }) => text === ":=");
    const last = tokens.at(-1);
    return assignment < 0 || !last
      ? undefined
      : signatures.slice(tokens[assignment + 1]?.at, last.at + last.text.length);
  });
}

/** The outermost `(a, b, …)` lists, each as its items' tokens. */
function bracketedLists(tokens: Token[]): Token[][][] {
  const lists: Token[][][] = [];
  let depth = 0;
  for (const token of tokens) {
    if (/^[)\]}]$/.test(token.text)) depth--;
    if (depth === 0 && token.text === "(") lists.push([[]]);
    else if (depth === 1 && token.text === ",") lists.at(-1)?.push([]);
    else if (depth > 0) lists.at(-1)?.at(-1)?.push(token);
    if (/^[([{]$/.test(token.text)) depth++;
  }
  return lists;
}

function unquote(token: Token | undefined): string {
  return token?.kind === "quoted" ? token.text.slice(1, -1).replaceAll('""', '"') : (token?.text ?? "");
}
