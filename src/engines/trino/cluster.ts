import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { OWN_QUERY_MARK } from "../../core/own-queries.js";
import { reveal, unescaped } from "../../core/secret.js";
import type { Source } from "../../core/source.js";
import { Inconclusive, type Reason } from "../../core/verdict.js";
import { parseExactJson } from "../../metadata/tables/exact-json.js";
import { Deadline } from "../deadline.js";
import { EngineFailure, EngineOutage, type Side } from "../engine.js";
import { PRUNING_OFF } from "./switches.js";

const FIRST_ANSWER_MS = 5000;
const TRY_AGAIN = [429, 502, 503, 504];
const RETRIES = 3;

const FAILURES: [RegExp, Reason, string][] = [
  [
    /^(EXCEEDED_|CLUSTER_OUT_OF_MEMORY)/,
    "over_budget",
    "The query passed budget.bytes, or one of the cluster's own limits.",
  ],
  [/^PERMISSION_DENIED$/, "refused", "The source's user may not read all that the query uses."],
  [
    /^(HIVE_FILE_NOT_FOUND|HIVE_PARTITION_DROPPED_DURING_QUERY|TRANSACTION_CONFLICT)$/,
    "data_changed",
    "A file or partition was removed during the rerun.",
  ],
  [
    /_NOT_FOUND$|^(SYNTAX_ERROR|MISSING_(CATALOG|SCHEMA)_NAME|INVALID_PARAMETER_USAGE)$/,
    "not_replayable",
    "The query has a name, parameter or syntax that the cluster does not know.",
  ],
];
const NOT_READY = /^(SERVER_STARTING_UP|NO_NODES_AVAILABLE|QUERY_QUEUE_FULL)$/;
const LOST =
  /^(SERVER_SHUTTING_DOWN|REMOTE_\w+|PAGE_TRANSPORT_\w+|TOO_MANY_REQUESTS_FAILED|ADMINISTRATIVELY_\w+|HIVE_METASTORE_ERROR)$/;

/** Where unqualified names are looked for, and the time zone. */
export interface Home {
  catalog?: string;
  schema?: string;
  timeZone?: string;
}

interface Page {
  nextUri?: string;
  columns?: { name: string; type: string }[];
  data?: Json[][];
  /** Like every number, these arrive as text. */
  stats?: { physicalInputBytes?: string };
  error?: { message: string; errorName: string };
}

export interface Result extends Required<Pick<Page, "columns" | "stats">> {
  /** Undefined if there were more than were asked for. */
  rows?: Json[][];
}

/** Trino's client protocol, spoken directly: the npm client rounds bigints and cuts times to milliseconds. */
export class Cluster {
  readonly deadline: Deadline;
  readonly home: Home;
  private readonly url: URL;
  private hasAnswered = false;

  constructor(
    private readonly source: Source,
    given: Home = {},
  ) {
    this.deadline = new Deadline(source.budget);
    this.url = new URL(reveal(source.url));
    const [, catalog, schema] = this.url.pathname.split("/").map(unescaped);
    this.home = given.catalog ? given : { ...given, catalog, schema };
  }

  async version(): Promise<string> {
    return (await this.request<{ nodeVersion: { version: string } }>("/v1/info")).nodeVersion.version;
  }

  async rows<Row extends Json[]>(text: string, side: Side = "reference"): Promise<Row[]> {
    return (await this.run(text, side)).rows as Row[];
  }

  /** A query whose result grows past `maxRows` is cancelled. */
  async run(text: string, side: Side, maxRows = Number.POSITIVE_INFINITY): Promise<Result> {
    const rows: Json[][] = [];
    let page = await this.request<Page>("/v1/statement", "POST", OWN_QUERY_MARK + text, this.sessionHeaders(side));
    for (let columns = page.columns ?? []; ; columns = page.columns ?? columns) {
      if (page.error) throw this.failureOf(page.error);
      for (const row of page.data ?? []) rows.push(row);
      const isTooLong = rows.length > maxRows;
      if (isTooLong && page.nextUri) await this.request(page.nextUri, "DELETE");
      if (isTooLong || !page.nextUri) return { rows: isTooLong ? undefined : rows, columns, stats: page.stats ?? {} };
      page = await this.request<Page>(page.nextUri);
    }
  }

  private sessionHeaders(side: Side): Record<string, string> {
    const limits = {
      query_max_run_time: `${this.deadline.millisecondsLeft}ms`,
      query_max_scan_physical_bytes: `${Math.round(this.source.budget.bytes)}B`,
    };
    const { catalog, schema, timeZone } = this.home;
    const headers = {
      "X-Trino-Source": "prunewatch",
      "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
      "X-Trino-Session": Object.entries({ ...limits, ...(side === "reference" && PRUNING_OFF) })
        .map((pair) => pair.join("="))
        .join(),
      "X-Trino-Catalog": catalog,
      "X-Trino-Schema": schema,
      "X-Trino-Time-Zone": timeZone,
    };
    return Object.fromEntries(
      Object.entries(headers).filter((header): header is [string, string] => Boolean(header[1])),
    );
  }

  /** Always to the configured host, whichever one the cluster names, since the request carries the password. */
  private async request<Body>(uri: string, method = "GET", body?: string, more = {}): Promise<Body> {
    const { origin, username, password } = this.url;
    const { pathname, search } = new URL(uri, origin);
    const user = unescaped(username) || "prunewatch";
    const basic = password && {
      Authorization: `Basic ${Buffer.from(`${user}:${unescaped(password)}`).toString("base64")}`,
    };
    const headers = { "X-Trino-User": user, ...basic, ...more };
    const signal = this.hasAnswered
      ? undefined
      : AbortSignal.timeout(Math.min(FIRST_ANSWER_MS, this.deadline.millisecondsLeft >> 1));
    for (let attempt = 0; ; attempt++) {
      const [status, text] = await fetch(origin + pathname + search, {
        method,
        headers,
        body,
        signal,
        redirect: "error",
      })
        .then(async (response) => [response.status, await response.text()] as const)
        .catch((error: Error) => [0, messageOf(error.cause ?? error)] as const);
      if (status === 200 || status === 204) {
        this.hasAnswered = true;
        return parseExactJson(text || "{}") as Body;
      }
      if (status === 400 && this.hasAnswered)
        throw new Inconclusive("context_differs", "The application's session cannot be restored.", text);
      if (attempt === RETRIES || !TRY_AGAIN.includes(status)) {
        const isShutOut = !this.hasAnswered || status === 401 || status === 403;
        throw new EngineOutage(
          isShutOut ? "unreachable" : "interrupted",
          status ? `HTTP ${status}: ${text.slice(0, 200)}` : text,
        );
      }
      await sleep(100 << attempt);
    }
  }

  private failureOf({ message, errorName }: NonNullable<Page["error"]>): Inconclusive {
    if (errorName === "EXCEEDED_TIME_LIMIT") return this.deadline.passed(message);
    if (NOT_READY.test(errorName)) return new EngineOutage("unreachable", message);
    if (LOST.test(errorName)) return new EngineOutage("interrupted", message);
    const [, reason, detail] = FAILURES.find(([names]) => names.test(errorName)) ?? [];
    return reason && detail ? new Inconclusive(reason, detail, message) : new EngineFailure(message);
  }
}
