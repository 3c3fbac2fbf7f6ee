import type { DuckDBConnection } from "@duckdb/node-api";
import { Recent } from "../../../core/recent.js";
import { quoteString } from "../../../core/sql/quote.js";
import { Inconclusive } from "../../../core/verdict.js";
import type { Node } from "./ast.js";

// Positions are of no use here, and an unknown one is a 64-bit value that JSON.parse would round.
const POSITIONS = /,"query_location(?:_length)?":\d+/g;
const MAX_CACHED_LENGTH = 65_536;

interface Serialised {
  statements?: { node: Node }[];
  error_type?: string;
  error_message?: string;
}

/** DuckDB's own parser. Parsing binds nothing, so it reads no file and cannot fail a transaction. */
export class Parser {
  private readonly parsed = new Recent<string>(256);

  constructor(private readonly connection: DuckDBConnection) {}

  /** The tree of one SELECT, which the caller may change. */
  async parse(sql: string): Promise<Node> {
    if (sql.includes("\0")) throw new Inconclusive("refused", "The SQL holds a NUL character.");
    const json = this.parsed.get(sql) ?? (await this.serialise(sql));
    const { statements = [], error_type, error_message }: Serialised = JSON.parse(json);
    if (error_type === "parser") throw new Inconclusive("not_replayable", "The SQL does not parse.", error_message);
    const [first, second] = statements;
    if (!first && /^\s*pivot\b/i.test(sql)) {
      throw new Inconclusive("not_replayable", "A PIVOT without IN creates a type, so list its values with IN.");
    }
    if (!first || second) throw new Inconclusive("refused", "A rerun is exactly one SELECT statement.");
    return first.node;
  }

  async parseExpression(sql: string): Promise<Node> {
    const [expression] = (await this.parse(`SELECT ${sql}`)).select_list ?? [];
    if (!expression) throw new Inconclusive("not_replayable", "A macro or variable is not an expression.");
    return expression;
  }

  print(query: Node): Promise<string> {
    const json = JSON.stringify({ error: false, statements: [{ node: query }] });
    return this.evaluate(`json_deserialize_sql(${quoteString(json)})`);
  }

  private async serialise(sql: string): Promise<string> {
    const call = `json_serialize_sql(${quoteString(sql)}, skip_null := true, skip_empty := true)`;
    const json = (await this.evaluate(call)).replace(POSITIONS, "");
    if (json.length < MAX_CACHED_LENGTH) this.parsed.set(sql, json);
    return json;
  }

  private async evaluate(call: string): Promise<string> {
    const result = await this.connection.run(`SELECT system.main.${call} AS value`);
    return String(result.getChunk(0).getColumnVector(0).getItem(0));
  }
}
