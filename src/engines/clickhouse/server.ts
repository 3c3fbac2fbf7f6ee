import { isUtf8 } from "node:buffer";
import { type ClickHouseClient, ClickHouseError, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { messageOf } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { OWN_QUERY_MARK } from "../../core/own-queries.js";
import { reveal } from "../../core/secret.js";
import type { Source } from "../../core/source.js";
import { Inconclusive, type Reason } from "../../core/verdict.js";
import { Deadline } from "../deadline.js";
import { EngineFailure, EngineOutage } from "../engine.js";
import type { Column, ValueKind } from "../value-batch.js";
import type { Settings } from "./switches.js";

const FIRST_ANSWER_MS = 5000;
const NEWLINE = 10;

const FAILURES: [RegExp, Reason, string][] = [
  [
    /^(MEMORY_LIMIT_EXCEEDED|TOO_MANY_(ROWS|BYTES)\w*|TOO_SLOW|SET_SIZE_LIMIT_EXCEEDED)$/,
    "over_budget",
    "The query passed a limit of memory, bytes or rows.",
  ],
  [
    /^(READONLY|ACCESS_DENIED|SETTING_CONSTRAINT_VIOLATION|FUNCTION_NOT_ALLOWED)$/,
    "refused",
    "The source's user may not do all that the rerun needs.",
  ],
  [
    /^(UNKNOWN_(TABLE|DATABASE|IDENTIFIER|FUNCTION|QUERY_PARAMETER)|SYNTAX_ERROR|BAD_QUERY_PARAMETER)$/,
    "not_replayable",
    "The query has a name, parameter or syntax that the server does not know.",
  ],
];
const BUSY =
  /^(TOO_MANY_SIMULTANEOUS_QUERIES|QUERY_WAS_CANCELLED|ALL_CONNECTION_TRIES_FAILED|NETWORK_ERROR|ABORTED|QUOTA_EXCEEDED|SERVER_OVERLOADED)$/;

export interface Request {
  text: string;
  settings?: Settings;
  parameters?: Record<string, unknown>;
}

export interface Summary {
  columns: Column[];
  read_rows?: string;
  read_bytes?: string;
}

/** ClickHouse over HTTP. It has no session: each request carries all its settings. */
export class Server {
  readonly deadline: Deadline;
  readonly address: string;
  private readonly client: ClickHouseClient;
  private hasAnswered = false;

  constructor({ url, budget }: Source, database?: string) {
    this.deadline = new Deadline(budget);
    const address = new URL(reveal(url));
    this.address = address.origin;
    if (database) address.pathname = `/${database}`;
    this.client = createClient({
      url: address,
      application: "prunewatch",
      request_timeout: 2 * budget.seconds * 1000 + FIRST_ANSWER_MS,
      log: { level: ClickHouseLogLevel.OFF },
    });
  }

  async rows<Row extends Json[]>(request: Request): Promise<Row[]> {
    const all: Row[] = [];
    await this.stream(request, (rows) => {
      for (const row of rows) all.push(row as Row);
    });
    return all;
  }

  /** The server holds the result back until it is whole, so an error never arrives as rows, and the summary is final. */
  async stream(
    { text, settings, parameters }: Request,
    consume: (rows: Json[][], columns: Column[]) => void,
  ): Promise<Summary> {
    const header: string[][] = [];
    let columns: Column[] = [];
    let rest: Buffer[] = [];
    try {
      const { stream, summary } = await this.client.exec({
        query: OWN_QUERY_MARK + text,
        query_params: parameters,
        clickhouse_settings: {
          ...settings,
          default_format: "JSONCompactEachRowWithNamesAndTypes",
          wait_end_of_query: 1,
        },
        abort_signal: this.hasAnswered
          ? undefined
          : AbortSignal.timeout(Math.min(FIRST_ANSWER_MS, this.deadline.millisecondsLeft >> 1)),
      });
      this.hasAnswered = true;
      for await (const chunk of stream as AsyncIterable<Buffer>) {
        const end = chunk.lastIndexOf(NEWLINE) + 1;
        const rows = end === 0 ? [] : parseLines(Buffer.concat([...rest, chunk.subarray(0, end)]));
        rest = end === 0 ? [...rest, chunk] : [chunk.subarray(end)];
        if (header.length < 2) {
          header.push(...(rows.splice(0, 2 - header.length) as string[][]));
          columns = (header[1] ?? []).map((type, at) => ({ name: header[0]?.[at] ?? "", kind: kindOf(type) }));
        }
        consume(rows, columns);
      }
      return { ...summary, columns };
    } catch (error) {
      throw this.failureOf(error);
    }
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private failureOf(error: unknown): Inconclusive {
    if (error instanceof Inconclusive) return error;
    const message = messageOf(error);
    const type = error instanceof ClickHouseError ? (error.type ?? "") : undefined;
    if (!this.hasAnswered && type !== "UNKNOWN_DATABASE") return new EngineOutage("unreachable", message);
    if (type === undefined || BUSY.test(type)) return new EngineOutage("interrupted", message);
    if (type === "TIMEOUT_EXCEEDED") return this.deadline.passed(message);
    const [, reason, detail] = FAILURES.find(([types]) => types.test(type)) ?? [];
    return reason && detail ? new Inconclusive(reason, detail, message) : new EngineFailure(message);
  }
}

/** A String may hold any bytes. Decoded as UTF-8, two different ones could become the same text. */
function parseLines(bytes: Buffer): Json[][] {
  const decode = (line: string): string =>
    isUtf8(Buffer.from(line, "latin1")) ? Buffer.from(line, "latin1").toString() : line;
  const lines = isUtf8(bytes) ? bytes.toString().split("\n") : bytes.toString("latin1").split("\n").map(decode);
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

function kindOf(type: string): ValueKind {
  const inner = type.replace(/^(LowCardinality\()?(Nullable\()?/, "");
  return /^U?Int\d/.test(inner)
    ? "integer"
    : /^B?Float/.test(inner)
      ? "float"
      : inner.startsWith("Decimal")
        ? "decimal"
        : "other";
}
