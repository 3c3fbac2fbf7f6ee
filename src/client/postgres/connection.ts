import { createRequire } from "node:module";
import { context } from "@opentelemetry/api";
import { Attribute } from "../../core/attributes.js";
import { codeOf } from "../../core/errors.js";
import { OWN_QUERY_MARK } from "../../core/own-queries.js";
import type { Parameter } from "../../core/replay.js";
import { shapeOf } from "../../core/sql/shape.js";
import { firstTable, isQuery, splitStatements, type Token, tokenise } from "../../core/sql/tokens.js";
import { ANSWER_SETTINGS, type Settings } from "../../engines/postgres/switches.js";
import type { ClientOptions } from "../options.js";
import { overriding } from "../overriding.js";
import { QuerySpan } from "../query-span.js";
import { safely } from "../safely.js";

/** `SHOW` takes no snapshot, so it cannot start the application's transaction early. */
const SHOW =
  OWN_QUERY_MARK +
  [...ANSWER_SETTINGS, "session_authorization", "server_version"].map((name) => `SHOW ${name}`).join("; ");
const SETS = /^(set|reset|discard)$/i;
const ENDS_TRANSACTION = /^(commit|end|rollback|abort)$/i;

type Done = (error: Error | null | undefined, result?: unknown) => void;
type Finish = (error: unknown, result: unknown, then: () => void) => void;

/** The slice of `pg.PoolClient` that is used. */
export interface PgClient {
  database?: string;
  query(config: unknown, values?: unknown, callback?: Done): unknown;
  on(event: "error", listener: () => void): unknown;
  off(event: "error", listener: () => void): unknown;
}

interface QueryConfig {
  text?: string;
  values?: unknown[];
  callback?: Done;
  submit?: unknown;
}

/** One pooled connection, and what is known of its session. */
export class Connection {
  readonly wrapped: PgClient;
  private settings?: Settings;
  /** As `current_user`, for whom `$user` stands in the search path. */
  private user?: string;
  private version?: string;
  /** A setting was changed, which the end of a transaction may undo. */
  private mayRevert = false;

  constructor(
    private readonly client: PgClient,
    private readonly options: ClientOptions,
  ) {
    this.wrapped = overriding(client, { query: this.query.bind(this) });
  }

  /** Call it only while the application waits, so that its statements keep their order. */
  readSession(then: () => void): void {
    const unheard = (): void => {};
    this.client.on("error", unheard);
    this.client.query({ text: SHOW, rowMode: "array" }, undefined, (error, results) => {
      this.client.off("error", unheard);
      const values = safely(() => (results as { rows: string[][] }[]).map(({ rows }) => rows[0]?.[0]));
      this.version = values?.at(-1) ?? this.version;
      this.settings = error ? undefined : Object.fromEntries(ANSWER_SETTINGS.map((name, at) => [name, values?.[at]]));
      this.user = this.settings?.role === "none" ? values?.at(-2) : this.settings?.role;
      then();
    });
  }

  private query(given: string | QueryConfig, values?: unknown, callback?: Done): unknown {
    const { client } = this;
    const config: QueryConfig = typeof given === "string" ? { text: given } : given;
    const finish = safely(() => this.observe(config, Array.isArray(values) ? values : config.values));
    if (!finish) return client.query(given, values, callback);
    const done = callback ?? (typeof values === "function" ? (values as Done) : config.callback);
    if (done) {
      const rest = typeof values === "function" ? undefined : values;
      return client.query(given, rest, (error, result) => finish(error, result, () => done(error, result)));
    }
    return (client.query(given, values) as Promise<unknown>).then(
      (result) => new Promise((resolve) => finish(null, result, () => resolve(result))),
      (error) => new Promise((_, reject) => finish(error, undefined, () => reject(error))),
    );
  }

  /** Gives what to do when the statement has ended, if there is anything. */
  private observe(config: QueryConfig, values: unknown[] = []): Finish | undefined {
    const sql = config.text ?? "";
    const tokens = tokenise(sql);
    const statements = splitStatements(tokens);
    const opensWith = (pattern: RegExp): boolean => statements.some(([first]) => pattern.test(first?.text ?? ""));
    const sets = opensWith(SETS) || /\bset_config\b/i.test(sql);
    const isStale = sets || (this.mayRevert && opensWith(ENDS_TRANSACTION));
    if (isStale) this.mayRevert = sets || /\b(to|begin)\b/i.test(sql);
    const span = !sets && statements.length === 1 && isQuery(tokens) ? this.startSpan(sql, tokens, values) : undefined;
    // A cursor or a stream ends in its own way, so its span has only what is known at the start.
    if (config.submit) span?.end();
    if (config.submit || !(span || isStale)) return undefined;
    return (error, result, then) => {
      safely(() => {
        span?.touch();
        if (error) span?.fail(codeOf(error) ?? "_OTHER");
        else span?.set({ [Attribute.rowsReturned]: (result as { rowCount?: number }).rowCount ?? undefined });
        span?.end();
      });
      // A SET that fails changes nothing, but a COMMIT that fails still ends the transaction.
      if (isStale && !(error && sets)) this.readSession(then);
      else then();
    };
  }

  private startSpan(sql: string, tokens: Token[], values: unknown[]): QuerySpan {
    const span = new QuerySpan(this.options, "postgresql", shapeOf(tokens), context.active());
    span.set({ [Attribute.namespace]: this.client.database, [Attribute.engineVersion]: this.version });
    span.setTable(firstTable(tokens));
    const parameters = safely(() => values.map(asParameter));
    span.setReplay(
      parameters
        ? { sql, parameters, context: { settings: this.settings, user: this.user } }
        : { obstacle: "A parameter could not be read." },
    );
    return span;
  }
}

let prepareValue: ((value: unknown) => string | Buffer | null) | undefined;

/** As the text that `pg` itself sends. */
function asParameter(given: unknown, at: number): Parameter {
  prepareValue ??= createRequire(import.meta.url)("pg/lib/utils").prepareValue;
  const value = prepareValue?.(given) ?? null;
  return { name: `${at + 1}`, value: Buffer.isBuffer(value) ? `\\x${value.toString("hex")}` : value };
}
