import pg from "pg";
import { messageOf } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { OWN_QUERY_MARK } from "../../core/own-queries.js";
import type { Budget } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { Deadline } from "../deadline.js";
import { EngineFailure, EngineOutage, type Side } from "../engine.js";
import { type Column, ValueBatch, type ValueKind } from "../value-batch.js";
import { SWITCHES } from "./switches.js";

const CONNECT_MS = 5000;
const LOCK_WAIT_MS = 2000;
const BATCH_ROWS = 1024;
const AS_TEXT = { getTypeParser: () => String };

const { INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC } = pg.types.builtins;
const KINDS: Record<number, ValueKind> = {
  [INT2]: "integer",
  [INT4]: "integer",
  [INT8]: "integer",
  [FLOAT4]: "float",
  [FLOAT8]: "float",
  [NUMERIC]: "decimal",
};

/** One connection, and on it one read-only transaction that is never committed. */
export class Session {
  readonly deadline: Deadline;
  /** See `RerunRequest`. */
  insists = false;
  private hasSavepoint = false;

  private constructor(
    private readonly client: pg.Client,
    private readonly budget: Budget,
  ) {
    this.deadline = new Deadline(budget);
  }

  static async connect(url: string, budget: Budget): Promise<Session> {
    try {
      const connectionTimeoutMillis = Math.min(CONNECT_MS, budget.seconds * 500);
      const client = new pg.Client({ connectionString: url, application_name: "prunewatch", connectionTimeoutMillis });
      // A lost connection also fails the next statement. Unheard, it would end the process.
      await client.on("error", () => {}).connect();
      return new Session(client, budget);
    } catch (error) {
      throw new EngineOutage("unreachable", messageOf(error));
    }
  }

  /** Every setting is local, so a pooler in transaction mode hands none of them on. */
  begin(setUp?: string): Promise<void> {
    return this.script(`BEGIN ISOLATION LEVEL REPEATABLE READ;
      SET LOCAL statement_timeout = ${this.deadline.millisecondsLeft};
      SET LOCAL idle_in_transaction_session_timeout = ${Math.ceil(this.budget.seconds * 1000)};
      SET LOCAL lock_timeout = ${LOCK_WAIT_MS};
      SET LOCAL standard_conforming_strings = on;
      SET LOCAL extra_float_digits = 3;
      SET LOCAL max_parallel_workers_per_gather = ${this.budget.threads - 1};
      ${setUp ? `SET TRANSACTION READ WRITE; ${setUp};` : ""}
      SET TRANSACTION READ ONLY`);
  }

  /** From here on a failed statement is undone by the next switch. The locks and settings taken so far are kept. */
  async savepoint(): Promise<void> {
    await this.script("SAVEPOINT rerun");
    this.hasSavepoint = true;
  }

  /** Functions keep their plans, and with them the pruning of the side that called them first. */
  switchTo(side: Side, ...alsoOff: string[]): Promise<void> {
    const [switches, scans] =
      side === "reference" ? ["off", "on"] : this.insists ? ["on", "off"] : ["DEFAULT", "DEFAULT"];
    return this.script(`${this.hasSavepoint ? "ROLLBACK TO rerun;" : ""} DISCARD PLANS;
      SET LOCAL statement_timeout = ${this.deadline.millisecondsLeft};
      ${SWITCHES.map((name) => `SET LOCAL ${name} TO ${switches};`).join("")}
      SET LOCAL enable_seqscan TO ${scans};
      ${alsoOff.map((name) => `SET LOCAL ${name} TO off;`).join("")}`);
  }

  /** For prunewatch's own statements only: this protocol takes several at once. */
  async script(text: string): Promise<void> {
    await this.client.query(OWN_QUERY_MARK + text).catch((error) => Promise.reject(this.failureOf(error)));
  }

  async rows<Row extends object>(text: string, values: unknown[] = []): Promise<Row[]> {
    const result = this.client.query<Row>(single(text, values));
    return (await result.catch((error) => Promise.reject(this.failureOf(error)))).rows;
  }

  /** Hands the result on as it arrives, and gives its columns. A cursor would make the planner choose otherwise. */
  stream(text: string, values: Json[], consume: (batch: ValueBatch) => void): Promise<number> {
    const query = new pg.Query({ ...single(text, values), rowMode: "array", types: AS_TEXT } as pg.QueryConfig);
    let rows: Json[][] = [];
    let columns: Column[] | undefined;
    return new Promise((resolve, reject) => {
      const flush = (): void => {
        try {
          if (columns) consume(new ValueBatch(rows, columns));
        } catch (error) {
          reject(error);
          void this.close();
        }
        rows = [];
      };
      query.on("row", (row, result) => {
        columns ??= result?.fields.map(({ name, dataTypeID }) => ({ name, kind: KINDS[dataTypeID] ?? "other" }));
        if (rows.push(row) === BATCH_ROWS) flush();
      });
      query.on("error", (error) => reject(this.failureOf(error)));
      query.on("end", ({ fields }) => {
        flush();
        resolve(fields.length);
      });
      this.client.query(query);
    });
  }

  close(): Promise<void> {
    return this.client.end().catch(() => {});
  }

  /** By SQLSTATE. What has none came from the connection. */
  private failureOf(error: unknown): Inconclusive {
    const message = messageOf(error);
    const code = error instanceof pg.DatabaseError ? (error.code ?? "") : "08006";
    const because = (reason: Inconclusive["reason"], detail: string): Inconclusive =>
      new Inconclusive(reason, detail, message);
    if (code === "57014") return this.deadline.passed(message);
    if (code === "25006") return because("refused", "The query writes or locks, and a rerun is read-only.");
    if (code === "42501") return because("refused", "The source's role may not read all that the query uses.");
    if (/^(40001|40P01|55P03)/.test(code))
      return because("data_changed", "A lock or a replica's recovery got in the way.");
    if (/^(42|3F|08P01)/.test(code))
      return because("not_replayable", "The query has a name, parameter or syntax that the server does not know.");
    if (/^(53|54)/.test(code)) return because("over_budget", "The query passed one of the server's own limits.");
    return /^(08|57P)/.test(code) ? new EngineOutage("interrupted", message) : new EngineFailure(message);
  }
}

/** The extended protocol takes one statement, so no `COMMIT;` in it can end the read-only transaction. */
function single(text: string, values: unknown[]): pg.QueryConfig {
  return { text: OWN_QUERY_MARK + text, values, queryMode: "extended" } as pg.QueryConfig;
}
