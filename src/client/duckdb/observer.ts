import type { DuckDBConnection } from "@duckdb/node-api";
import { type Context, context } from "@opentelemetry/api";
import { Mutex } from "../../core/mutex.js";
import type { ClientOptions } from "../options.js";
import { QuerySpan } from "../query-span.js";
import { ignore, safely } from "../safely.js";
import { Observation } from "./observation.js";
import { type Binding, toParameter } from "./parameters.js";
import type { Profiling } from "./profiler.js";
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

  get settings(): string {
    return this.session.settingsKey;
  }

  observe<Result extends object>(query: Query, execute: () => Promise<Result>): Promise<Result> {
    const parent = context.active();
    return this.turns.run(async () => {
      const text = readText(query.sql);
      const span = this.startSpan(text, parent);
      const inspection = await this.beforehand(() =>
        text.query && text.statements.length === 1
          ? this.session.inspect(text.query, span?.sampled ?? false)
          : this.session.expect(text.statements),
      );
      const profiling = span && inspection?.session && this.session.profiler.start(query.sql);
      const observation = span && this.begin(span, query, text, inspection, profiling);
      await this.beforehand(async () => profiling?.started);
      try {
        const result = await this.interruptIfAsked(execute());
        // A materialised result is complete, and switching off overlaps with the work on it.
        const stopping = "rowCount" in result && profiling?.stop().catch(ignore);
        safely(() => observation?.watch(result));
        await stopping;
        return result;
      } catch (error) {
        this.session.distrust();
        safely(() => observation?.fail(error));
        await profiling?.stop().catch(ignore);
        throw error;
      }
    });
  }

  /** For calls that cannot wait. They rely on what was seen when their statement was prepared, and get no counters. */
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
      const { query, statements } = readText(sql);
      if (query && statements.length === 1) await this.beforehand(() => this.session.inspect(query, false));
      return this.interruptIfAsked(create());
    });
  }

  interrupt(): void {
    if (this.isInspecting) this.wasInterrupted = true;
    else this.connection.interrupt();
  }

  close(): void {
    safely(() => this.session.profiler.close());
  }

  private startSpan({ query }: Text, parent: Context): QuerySpan | undefined {
    return query && safely(() => new QuerySpan(this.options, "duckdb", query.shape, parent));
  }

  private begin(
    span: QuerySpan,
    query: Query,
    { statements }: Text,
    inspection?: Inspection,
    profiling?: Profiling,
  ): Observation {
    const stop = (): Promise<void> => this.turns.run(async () => profiling?.stop());
    const observation = new Observation(span, query.sql, profiling && { ...profiling, stop });
    const unknown =
      statements.length > 1 ? "The text holds several statements." : "The client could not read the session.";
    span.setReplay({ obstacle: unknown });
    if (!inspection) return observation;
    const isOutdated = query.preparedIn !== undefined && query.preparedIn !== this.settings;
    const doubt = isOutdated ? "settings changed after the statement was prepared" : undefined;
    safely(() => observation.describe(inspection, query.bindings().map(toParameter), doubt));
    return observation;
  }

  private async beforehand<T>(work: () => Promise<T>): Promise<T | undefined> {
    this.isInspecting = true;
    const outcome = await work().catch(ignore);
    this.isInspecting = false;
    return outcome;
  }

  /** An interrupt that came during our own statement was meant for the application's, which has yet to start. */
  private interruptIfAsked<Result>(running: Promise<Result>): Promise<Result> {
    if (!this.wasInterrupted) return running;
    this.wasInterrupted = false;
    const timer = setInterval(() => safely(() => this.connection.interrupt()), INTERRUPT_RETRY_MS);
    return running.finally(() => clearInterval(timer));
  }
}
