import type { DuckDBConnection } from "@duckdb/node-api";
import { Recent } from "../../core/recent.js";
import { TimeAllowance } from "../../core/time-allowance.js";
import { readHome, readMacros, readRelations } from "../../engines/duckdb/catalogue.js";
import type { Definition, Home } from "../../engines/duckdb/context.js";
import { Names } from "../../engines/duckdb/sql/names.js";
import { Parser } from "../../engines/duckdb/sql/parser.js";
import { type Plan, planOf } from "./plan.js";
import type { QueryText } from "./query-text.js";

/** Listing macros takes DuckDB about 15 ms, so the listings that can wait share this, across all connections. */
const macroListings = new TimeAllowance(0.02, 250);

export interface Planned {
  plan: Plan;
  home: Home;
  doubt?: string;
}

/** Keeps the connection's views and macros, and the plans that were made from them. */
export class Planner {
  private readonly parser: Parser;
  private readonly plans = new Recent<Plan>(1000);
  private namesKey?: string;
  private home: Home = { database: "", schema: "" };
  private relations: Definition[] = [];
  private macros?: Definition[];
  private names = new Names([], this.home);
  private mustListMacros = false;

  constructor(private readonly connection: DuckDBConnection) {
    this.parser = new Parser(connection);
  }

  /** After a statement that may have changed the catalogue in a way that `keepUp` would miss. */
  forget(changed: "tables" | "macros"): void {
    this.namesKey = undefined;
    this.mustListMacros ||= changed === "macros";
  }

  recall({ planKey }: QueryText): Planned | undefined {
    const plan = this.plans.get(planKey);
    return plan && { plan, home: this.home, doubt: "its session was last read some time before it ran" };
  }

  /** Lists views, tables and variables again if they may have changed. */
  async keepUp(viewsKey: string, searchPath: string): Promise<void> {
    const namesKey = `${viewsKey} ${searchPath}`;
    if (namesKey === this.namesKey) return;
    this.home = { ...(await readHome(this.connection)), searchPath };
    this.relations = await readRelations(this.connection);
    this.namesKey = namesKey;
    this.rename();
  }

  async listMacrosIfDue(): Promise<void> {
    if (this.mustListMacros || (!this.macros && macroListings.available)) await this.listMacros();
  }

  /** Lists nothing. */
  async planAsBefore(query: QueryText): Promise<Planned> {
    const plan = this.plans.get(query.planKey) ?? (await this.makePlan(query));
    return { plan, home: this.home, doubt: "it ran in a transaction, where the client does not read views and macros" };
  }

  async plan(query: QueryText, sampled: boolean, builtIn: Set<string>): Promise<Planned> {
    const known = this.plans.get(query.planKey);
    let plan = known ?? (await this.makePlan(query));
    const callsUnknown = !known && !plan.calls.every((name) => builtIn.has(name));
    // Any function may have been hidden by a macro, until they have been listed once.
    const needsMacros = !this.macros || plan.definitions.some(({ kind }) => kind.endsWith("macro"));
    const isAffordable = (sampled || !this.macros) && macroListings.available;
    if (this.mustListMacros || callsUnknown || (sampled && needsMacros) || isAffordable) {
      await this.listMacros();
      plan = this.plans.get(query.planKey) ?? (await this.makePlan(query));
    } else if (needsMacros) {
      return { plan, home: this.home, doubt: "its macros may have changed since they were read" };
    }
    return { plan, home: this.home, doubt: plan.guessed ? "a name is defined in several schemas" : undefined };
  }

  private async makePlan({ sql, planKey }: QueryText): Promise<Plan> {
    const plan = await planOf(sql, this.names, this.parser);
    this.plans.set(planKey, plan);
    return plan;
  }

  private async listMacros(): Promise<void> {
    const start = performance.now();
    const macros = await readMacros(this.connection);
    macroListings.spend(performance.now() - start);
    const changed = JSON.stringify(macros) !== JSON.stringify(this.macros ?? []);
    this.macros = macros;
    this.mustListMacros = false;
    if (changed) this.rename();
  }

  private rename(): void {
    this.names = new Names([...this.relations, ...(this.macros ?? [])], this.home);
    this.plans.clear();
  }
}
