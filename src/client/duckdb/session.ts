import type { DuckDBConnection } from "@duckdb/node-api";
import type { Shape } from "../../core/sql/shape.js";
import type { Token } from "../../core/sql/tokens.js";
import { driverFacts } from "./driver-facts.js";
import { type Planned, Planner } from "./planner.js";
import { Profiler } from "./profiler.js";
import { type SessionState, SessionStateReader, type Settings } from "./session-state.js";

const CHANGES_TABLES = /^(create|drop|alter)$/i;
const CHANGES_MACROS = /^(macro|function|attach|detach|import|rollback|abort|cascade)$/i;

export interface Inspection {
  engineVersion: string;
  /** Absent on a version of DuckDB that the client cannot look into. */
  session?: Planned & { settings: Settings; profiler: Profiler };
}

/**
 * Looks at the application's session with statements of its own. An error would abort the application's transaction,
 * so none of them touches a file or binds the application's SQL.
 */
export class Session {
  private readonly reader: SessionStateReader;
  private readonly planner: Planner;
  private readonly profiler: Profiler;
  private state?: SessionState;
  private engineVersion = "";

  constructor(private readonly connection: DuckDBConnection) {
    this.reader = new SessionStateReader(connection);
    this.planner = new Planner(connection);
    this.profiler = new Profiler(connection);
  }

  get settingsKey(): string | undefined {
    return this.state?.settingsKey;
  }

  async inspect(sql: string, shape: Shape, sampled: boolean): Promise<Inspection> {
    try {
      await this.profiler.ensureWritable();
      const { version, isSupported, builtInFunctions } = await driverFacts(this.connection);
      this.engineVersion = version;
      if (!isSupported) return { engineVersion: version };
      this.state = await this.reader.read();
      const planned = await this.planner.plan(sql, shape, this.state.namesKey, sampled, builtInFunctions);
      await this.profiler.turnOn(this.state.settings);
      return this.inspection(planned, this.state);
    } catch (error) {
      // If it was the profile that could not be written, the application's query would fail next.
      await this.profiler.turnOff();
      throw error;
    }
  }

  /** What was seen before, without a statement. */
  recall(sql: string, shape: Shape): Inspection | undefined {
    const planned = this.planner.recall(sql, shape);
    return planned && this.state && this.inspection(planned, this.state);
  }

  /** Before anything but a query. Profiling would change what EXPLAIN prints, and could not be undone after a lock. */
  async standAside(statements: Token[][]): Promise<undefined> {
    for (const statement of statements.filter(([first]) => !/^(insert|update|delete)$/i.test(first?.text ?? ""))) {
      if (statement.some(({ text }) => CHANGES_MACROS.test(text))) this.planner.forget("macros");
      else if (CHANGES_TABLES.test(statement[0]?.text ?? "")) this.planner.forget("tables");
    }
    await this.profiler.turnOff();
  }

  close(): void {
    this.profiler.close();
  }

  private inspection(planned: Planned, { settings }: SessionState): Inspection {
    return { engineVersion: this.engineVersion, session: { ...planned, settings, profiler: this.profiler } };
  }
}
