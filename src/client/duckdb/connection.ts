import type { DuckDBConnection, DuckDBExtractedStatements, DuckDBPreparedStatement } from "@duckdb/node-api";
import { splitStatements, tokenise } from "../../core/sql/tokens.js";
import type { ClientOptions } from "../options.js";
import { safely } from "../safely.js";
import { Observer } from "./observer.js";
import { bindingsOf, copyOf } from "./parameters.js";
import { instrumentStatement } from "./statement.js";

/** The methods through which all of a connection's others run their queries. */
const RUNNERS = ["run", "stream", "start", "startStream"] as const;

/** A connection that works as the given one does, and sends a span for each query. Use it in place of the original. */
export function instrumentDuckDB<Connection extends object>(
  connection: Connection,
  options: ClientOptions = {},
): Connection {
  const original = connection as DuckDBConnection;
  if (!RUNNERS.every((method) => typeof original[method] === "function")) {
    throw new TypeError("instrumentDuckDB takes a connection of @duckdb/node-api, as from `await instance.connect()`.");
  }
  const observer = new Observer(original, options);
  const wrapped: DuckDBConnection = Object.create(original);

  for (const method of RUNNERS) {
    const run = (...[sql, given, types]: Parameters<DuckDBConnection["run"]>): Promise<unknown> => {
      const values = safely(() => copyOf(given)) ?? given;
      const query = { sql, bindings: () => bindingsOf(values, types) };
      return observer.observe<object>(query, () => original[method](sql, values, types));
    };
    Object.assign(wrapped, { [method]: run });
  }
  const prepare = async (
    sql: string,
    create: () => Promise<DuckDBPreparedStatement>,
  ): Promise<DuckDBPreparedStatement> => instrumentStatement(await observer.prepare(sql, create), sql, observer);

  wrapped.prepare = (sql) => prepare(sql, () => original.prepare(sql));
  wrapped.extractStatements = async (sql) => {
    const extracted = await original.extractStatements(sql);
    const texts = statementTexts(sql);
    const statements: DuckDBExtractedStatements = Object.create(extracted);
    // DuckDB turns some statements into several, and then they cannot be matched with their text.
    const textOf = (index: number): string => (texts.length === extracted.count && texts[index]) || "";
    statements.prepare = (index) => prepare(textOf(index), () => extracted.prepare(index));
    return statements;
  };
  wrapped.interrupt = () => observer.interrupt();
  wrapped.disconnectSync = () => {
    original.disconnectSync();
    observer.close();
  };
  return wrapped as Connection;
}

function statementTexts(sql: string): string[] {
  return splitStatements(tokenise(sql)).map((tokens) => {
    const last = tokens.at(-1);
    return sql.slice(tokens[0]?.at, last && last.at + last.text.length);
  });
}
