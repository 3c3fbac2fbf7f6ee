import type { DuckDBConnection, DuckDBMaterializedResult, DuckDBPreparedStatement } from "@duckdb/node-api";
import { SYSTEM } from "../../engines/duckdb/catalogue.js";

export const setting = (name: string): string => `${SYSTEM}.current_setting('${name}')`;

/** The statements that the client runs again and again, each prepared once. */
export class OwnStatements {
  private readonly prepared = new Map<string, DuckDBPreparedStatement>();

  constructor(private readonly connection: DuckDBConnection) {}

  async run(sql: string): Promise<DuckDBMaterializedResult> {
    const statement = this.prepared.get(sql) ?? (await this.connection.prepare(sql));
    this.prepared.set(sql, statement);
    return statement.run();
  }

  /** The first value of the result, as text. */
  async valueOf(sql: string): Promise<string> {
    return String((await this.run(sql)).getChunk(0).getColumnVector(0).getItem(0));
  }
}
