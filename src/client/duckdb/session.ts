import type { DuckDBConnection } from "@duckdb/node-api";
import type { Token } from "../../core/sql/tokens.js";
import { TimeAllowance } from "../../core/time-allowance.js";
import { ANSWER_SETTINGS } from "../../engines/duckdb/context.js";
import { ignore } from "../safely.js";
import { type DriverFacts, driverFacts } from "./driver-facts.js";
import { OwnStatements } from "./own-statements.js";
import { type Planned, Planner } from "./planner.js";
import { Profiler } from "./profiler.js";
import type { QueryText } from "./query-text.js";
import { readSettings, readViewsKey, type Settings } from "./session-state.js";

const BEGINS = /^(begin|start)$/i;
const ENDS = /^(commit|end|rollback|abort)$/i;
const CHANGES_ROWS = /^(insert|update|delete|merge|copy)$/i;
const CHANGES_SETTINGS = /^(set|reset|pragma|call)$/i;
const CHANGES_TABLES = /^(create|drop|alter)$/i;
const CHANGES_MACROS = /^(macro|function|attach|detach|import|cascade)$/i;

export interface Inspection {
  engineVersion: string;
  /** Absent on a version of DuckDB that the client cannot look into. */
  session?: Planned & { settings: Settings };
}

/**
 * Looks at the application's session with statements of its own, none of which touches a file or binds the
 * application's SQL. Listing the catalogue would start an open transaction in every database, and so change what the
 * application sees. Inside one, the client relies on the listing from before it.
 */
export class Session {
  readonly profiler: Profiler;
  private readonly statements: OwnStatements;
  private readonly planner: Planner;
  /** Looking costs 2 to 3 ms, which queries that come back to back pay only now and then. */
  private readonly looks = new TimeAllowance(0.03, 30);
  private driver?: DriverFacts;
  private settings?: Settings;
  private mustLook = true;
  private isInTransaction = false;
  private lastLookFailed = false;

  constructor(private readonly connection: DuckDBConnection) {
    this.statements = new OwnStatements(connection);
    this.planner = new Planner(connection);
    this.profiler = new Profiler(connection, this.statements);
  }

  /** Changes when a setting that can affect an answer does. */
  get settingsKey(): string {
    return ANSWER_SETTINGS.map((name) => this.settings?.[name]).join();
  }

  async inspect(query: QueryText, sampled: boolean): Promise<Inspection> {
    await this.profiler.stop();
    const isInHurry = !sampled && !this.mustLook && !this.isInTransaction && !this.looks.available;
    const recalled = isInHurry && this.recall(query);
    if (recalled) return recalled;
    const { driver, settings } = await this.look();
    if (!settings) return { engineVersion: driver.version };
    const planned = this.isInTransaction
      ? await this.planner.planAsBefore(query)
      : await this.planner.plan(query, sampled, driver.builtInFunctions);
    return { engineVersion: driver.version, session: { ...planned, settings } };
  }

  /** What was seen before, without a statement. */
  recall(query: QueryText): Inspection | undefined {
    const { driver, settings } = this;
    const planned = this.planner.recall(query);
    return planned && driver && settings && { engineVersion: driver.version, session: { ...planned, settings } };
  }

  /** Makes the next query look at the session, however soon it comes. */
  distrust(): void {
    this.mustLook = true;
  }

  /** Before the application runs anything but one query. */
  async expect(statements: Token[][]): Promise<undefined> {
    await this.profiler.stop().catch(ignore);
    const opens = (pattern: RegExp) => (statement: Token[]) => pattern.test(statement[0]?.text ?? "");
    const startsTransaction = !this.isInTransaction && statements.some(opens(BEGINS));
    if (startsTransaction && (this.mustLook || this.looks.available)) await this.lookAhead().catch(ignore);

    const last = statements.findLast((statement) => opens(BEGINS)(statement) || opens(ENDS)(statement));
    if (last) this.isInTransaction = opens(BEGINS)(last);
    const others = statements.filter(
      (statement) => ![CHANGES_ROWS, BEGINS, ENDS].some((kind) => opens(kind)(statement)),
    );
    if (others.length > 0) this.distrust();
    if (others.flat().some(({ text }) => CHANGES_MACROS.test(text))) this.planner.forget("macros");
    if (others.some(opens(CHANGES_TABLES))) this.planner.forget("tables");
    if (others.some(opens(CHANGES_SETTINGS))) await this.profiler.unconfigure();
  }

  private async lookAhead(): Promise<void> {
    if ((await this.look()).settings) await this.planner.listMacrosIfDue();
  }

  private async look(): Promise<{ driver: DriverFacts; settings?: Settings }> {
    this.driver ??= await driverFacts(this.connection);
    const { driver, isInTransaction } = this;
    if (!driver.isSupported) return { driver };
    if (isInTransaction && this.lastLookFailed) throw new Error("A look that fails would abort the transaction.");
    this.lastLookFailed = true;
    const start = performance.now();
    const settings = await readSettings(this.statements);
    const viewsKey = isInTransaction ? undefined : await readViewsKey(this.statements);
    this.looks.spend(performance.now() - start);
    if (viewsKey !== undefined) await this.planner.keepUp(viewsKey, settings.search_path ?? "");
    await this.profiler.configure(settings, isInTransaction).catch(ignore);
    this.settings = settings;
    this.lastLookFailed = false;
    this.mustLook &&= isInTransaction;
    return { driver, settings };
  }
}
