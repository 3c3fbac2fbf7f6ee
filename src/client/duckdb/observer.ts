import type { DuckDBConnection } from "@duckdb/node-api";
import { type Context, context } from "@opentelemetry/api";
import { Mutex } from "../../core/mutex.js";
import { type Shape, shapeOf } from "../../core/sql/shape.js";
import { isQuery, splitStatements, type Token, tokenise } from "../../core/sql/tokens.js";
import type { ClientOptions } from "../options.js";
import { QuerySpan } from "../query-span.js";
import { ignore, safely } from "../safely.js";
import { Observation } from "./observation.js";
import { type Binding, toParameter } from "./parameters.js";
import { type Inspection, Session } from "./session.js";

const INTERRUPT_RETRY_MS = 2;

export interface Query {
  sql: string;
  bindings(): Binding[];
  /** For a prepared statement, the session's settings when it was prepared. */
  preparedIn?: string;
}

interface Lexed {
  statements: Token[][];
  /** Present when the last statement is a query. */
  shape?: Shape;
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
      const { statements, shape } = lex(query.sql);
      const span = shape && this.startSpan(shape, parent);
      const inspection = await this.beforehand(async () => {
        if (shape && span && statements.length === 1) return this.session.inspect(query.sql, shape, span.sampled);
        return this.session.standAside(statements);
      });
      const observation = span && this.begin(span, query, inspection, statements);
      try {
        const result = await this.interruptIfAsked(execute());
        safely(() => observation?.watch(result));
        return result;
      } catch (error) {
        safely(() => observation?.fail(error));
        throw error;
      }
    });
  }

  /** For calls that cannot wait. They rely on what was seen when their statement was prepared. */
  observeAtOnce<Result extends object>(query: Query, execute: () => Result): Result {
    const { statements, shape } = lex(query.sql);
    const span = shape && this.startSpan(shape, context.active());
    const observation = span && this.begin(span, query, this.session.recall(query.sql, shape), statements);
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
      const { statements, shape } = lex(sql);
      if (!shape) await this.beforehand(() => this.session.standAside(statements));
      else if (!this.session.recall(sql, shape)) await this.beforehand(() => this.session.inspect(sql, shape, false));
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

  private startSpan(shape: Shape, parent: Context): QuerySpan | undefined {
    return safely(() => new QuerySpan(this.options, "duckdb", shape, parent));
  }

  private begin(span: QuerySpan, query: Query, inspection: Inspection | undefined, statements: Token[][]): Observation {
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

function lex(sql: string): Lexed {
  const tokens = safely(() => tokenise(sql)) ?? [];
  const statements = splitStatements(tokens);
  return { statements, shape: isQuery(statements.at(-1) ?? []) ? shapeOf(tokens) : undefined };
}
