import type { DuckDBConnection } from "@duckdb/node-api";
import type { Token } from "../../core/sql/tokens.js";
import { TimeAllowance } from "../../core/time-allowance.js";
import { driverFacts } from "./driver-facts.js";
import { type Planned, Planner } from "./planner.js";
import { Profiler } from "./profiler.js";
import type { QueryText } from "./query-text.js";
import { type SessionState, SessionStateReader, type Settings } from "./session-state.js";

const CHANGES_TABLES = /^(create|drop|alter)$/i;
const CHANGES_MACROS = /^(macro|function|attach|detach|import|rollback|abort|cascade)$/i;

export interface Inspection {
  engineVersion: string;
  /** Absent on a version of DuckDB that the client cannot look into. */
  session?: Planned & { settings: Settings; profiler: Profiler; isFresh: boolean };
}

/**
 * Looks at the application's session with statements of its own. An error would abort the application's transaction,
 * so none of them touches a file or binds the application's SQL.
 */
export class Session {
  private readonly reader: SessionStateReader;
  private readonly planner: Planner;
  private readonly profiler: Profiler;
  /** Reading the state costs 2 to 3 ms, which queries that come back to back pay only now and then. */
  private readonly stateReads = new TimeAllowance(0.03, 30);
  private state?: SessionState;
  private mustReadState = false;
  private engineVersion = "";

  constructor(private readonly connection: DuckDBConnection) {
    this.reader = new SessionStateReader(connection);
    this.planner = new Planner(connection);
    this.profiler = new Profiler(connection);
  }

  get settingsKey(): string | undefined {
    return this.state?.settingsKey;
  }

  async inspect(query: QueryText, sampled: boolean): Promise<Inspection> {
    try {
      await this.profiler.ensureWritable();
      const { version, isSupported, builtInFunctions } = await driverFacts(this.connection);
      this.engineVersion = version;
      if (!isSupported) return { engineVersion: version };
      const isInHurry = !sampled && !this.mustReadState && !this.stateReads.available;
      const recalled = isInHurry && this.recall(query);
      if (recalled) return recalled;
      const state = await this.readState();
      const planned = await this.planner.plan(query, state.namesKey, sampled, builtInFunctions);
      await this.profiler.turnOn(state.settings);
      return this.inspection(planned, state, true);
    } catch (error) {
      // If it was the profile that could not be written, the application's query would fail next.
      await this.profiler.turnOff();
      throw error;
    }
  }

  /** What was seen before, without a statement. */
  recall(query: QueryText): Inspection | undefined {
    const planned = this.planner.recall(query);
    const doubt = "its session was last read some time before it ran";
    return planned && this.state && this.inspection({ ...planned, doubt }, this.state, false);
  }

  /** Makes the next query read the session, however soon it comes. */
  distrust(): void {
    this.mustReadState = true;
  }

  /** Before anything but a query. Profiling would change what EXPLAIN prints, and could not be undone after a lock. */
  async standAside(statements: Token[][]): Promise<undefined> {
    this.distrust();
    for (const statement of statements.filter(([first]) => !/^(insert|update|delete)$/i.test(first?.text ?? ""))) {
      if (statement.some(({ text }) => CHANGES_MACROS.test(text))) this.planner.forget("macros");
      else if (CHANGES_TABLES.test(statement[0]?.text ?? "")) this.planner.forget("tables");
    }
    await this.profiler.turnOff();
  }

  close(): void {
    this.profiler.close();
  }

  private async readState(): Promise<SessionState> {
    const start = performance.now();
    this.state = await this.reader.read();
    this.stateReads.spend(performance.now() - start);
    this.mustReadState = false;
    return this.state;
  }

  private inspection(planned: Planned, { settings }: SessionState, isFresh: boolean): Inspection {
    return { engineVersion: this.engineVersion, session: { ...planned, settings, profiler: this.profiler, isFresh } };
  }
}
