import type { DuckDBConnection } from "@duckdb/node-api";
import { type Context, context } from "@opentelemetry/api";
import { Mutex } from "../../core/mutex.js";
import type { ClientOptions } from "../options.js";
import { QuerySpan } from "../query-span.js";
import { ignore, safely } from "../safely.js";
import { Observation } from "./observation.js";
import { type Binding, toParameter } from "./parameters.js";
import { readText, type Text } from "./query-text.js";
import { type Inspection, Session } from "./session.js";

const INTERRUPT_RETRY_MS = 2;

export interface Query {
  sql: string;
  bindings(): Binding[];
  /** For a prepared statement, the session's settings when it was prepared. */
  preparedIn?: string;
}

/** Runs the application's statements one at a time, as DuckDB would, and looks at the session just before each. */
export class Observer {
  private readonly turns = new Mutex();
  private readonly session: Session;
  private isInspecting = false;
  private wasInterrupted = false;

  constructor(
    private readonly connection: DuckDBConnection,
    private readonly options: ClientOptions,
  ) {
    this.session = new Session(connection);
  }

  get settings(): string | undefined {
    return this.session.settingsKey;
  }

  observe<Result extends object>(query: Query, execute: () => Promise<Result>): Promise<Result> {
    const parent = context.active();
    return this.turns.run(async () => {
      const text = readText(query.sql);
      const span = this.startSpan(text, parent);
      const inspection = await this.inspect(text, span?.sampled ?? false);
      const observation = span && this.begin(span, query, text, inspection);
      try {
        const result = await this.interruptIfAsked(execute());
        safely(() => observation?.watch(result));
        return result;
      } catch (error) {
        this.session.distrust();
        safely(() => observation?.fail(error));
        throw error;
      }
    });
  }

  /** For calls that cannot wait. They rely on what was seen when their statement was prepared. */
  observeAtOnce<Result extends object>(query: Query, execute: () => Result): Result {
    const text = readText(query.sql);
    const span = this.startSpan(text, context.active());
    const observation = span && this.begin(span, query, text, text.query && this.session.recall(text.query));
    try {
      const result = execute();
      safely(() => observation?.watch(result));
      return result;
    } catch (error) {
      safely(() => observation?.fail(error));
      throw error;
    }
  }

  prepare<Statement>(sql: string, create: () => Promise<Statement>): Promise<Statement> {
    return this.turns.run(async () => {
      await this.inspect(readText(sql), false);
      return this.interruptIfAsked(create());
    });
  }

  interrupt(): void {
    if (this.isInspecting) this.wasInterrupted = true;
    else this.connection.interrupt();
  }

  close(): void {
    safely(() => this.session.close());
  }

  private startSpan({ query }: Text, parent: Context): QuerySpan | undefined {
    return query && safely(() => new QuerySpan(this.options, "duckdb", query.shape, parent));
  }

  private begin(span: QuerySpan, query: Query, { statements }: Text, inspection: Inspection | undefined): Observation {
    const observation = new Observation(span, query.sql);
    const unknown =
      statements.length > 1 ? "The text holds several statements." : "The client could not read the session.";
    span.setReplay({ obstacle: unknown });
    if (!inspection) return observation;
    const isOutdated = query.preparedIn !== undefined && query.preparedIn !== this.settings;
    const doubt = isOutdated ? "settings changed after the statement was prepared" : undefined;
    safely(() => observation.describe(inspection, query.bindings().map(toParameter), doubt));
    return observation;
  }

  private async inspect({ query, statements }: Text, sampled: boolean): Promise<Inspection | undefined> {
    this.isInspecting = true;
    const isOneQuery = query && statements.length === 1;
    const looking = isOneQuery ? this.session.inspect(query, sampled) : this.session.standAside(statements);
    const inspection = await looking.catch(ignore);
    this.isInspecting = false;
    return inspection;
  }

  /** An interrupt that came during our own statement was meant for the application's, which has yet to start. */
  private interruptIfAsked<Result>(running: Promise<Result>): Promise<Result> {
    if (!this.wasInterrupted) return running;
    this.wasInterrupted = false;
    const timer = setInterval(() => safely(() => this.connection.interrupt()), INTERRUPT_RETRY_MS);
    return running.finally(() => clearInterval(timer));
  }
}
