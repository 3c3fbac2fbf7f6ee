import { context } from "@opentelemetry/api";
import { Attribute } from "../core/attributes.js";
import { codeOf } from "../core/errors.js";
import { shapeOf } from "../core/sql/shape.js";
import { firstTable, isQuery, tokenise } from "../core/sql/tokens.js";
import { parameterToJson } from "../engines/clickhouse/parameters.js";
import { isRestored } from "../engines/clickhouse/switches.js";
import type { ClientOptions } from "./options.js";
import { overriding } from "./overriding.js";
import { QuerySpan } from "./query-span.js";
import { safely } from "./safely.js";

interface Query {
  query: string;
  query_params?: Record<string, unknown>;
  clickhouse_settings?: Record<string, unknown>;
}

/** The slice of `@clickhouse/client` that is used. */
interface ClickHouseClient {
  query(query: Query): Promise<{ response_headers?: Record<string, unknown> }>;
  connectionParams?: { database?: string; clickhouse_settings?: Record<string, unknown> };
}

/** A client that works as the given one of `@clickhouse/client` does, and sends a span for each `query`. */
export function instrumentClickHouse<Client extends object>(client: Client, options: ClientOptions = {}): Client {
  const original = client as ClickHouseClient;
  if (typeof original.query !== "function" || !("exec" in original)) {
    throw new TypeError("instrumentClickHouse takes a client of @clickhouse/client, as from createClient().");
  }
  return overriding(client, {
    async query(query: Query): Promise<unknown> {
      const settings = { ...original.connectionParams?.clickhouse_settings, ...query?.clickhouse_settings };
      const span = safely(() => startSpan(query, original.connectionParams?.database, settings, options));
      try {
        const result = await original.query(query);
        // Otherwise the summary is sent with the first rows, and counts only what had been read by then.
        if (Number(settings.wait_end_of_query) === 1)
          safely(() => setSummary(span, result.response_headers?.["x-clickhouse-summary"]));
        span?.touch();
        span?.end();
        return result;
      } catch (error) {
        span?.fail(codeOf(error) ?? "_OTHER");
        throw error;
      }
    },
  });
}

function startSpan(
  { query: sql, query_params = {} }: Query,
  database: string | undefined,
  all: Record<string, unknown>,
  options: ClientOptions,
): QuerySpan | undefined {
  const tokens = tokenise(sql, "clickhouse");
  if (!isQuery(tokens)) return undefined;
  const parameters = Object.entries(query_params).map(([name, value]) => ({ name, value: parameterToJson(value) }));
  const settings = Object.fromEntries(Object.entries(all).filter(([name]) => isRestored(name)));
  // The rest go by name alone, since a value may be a secret. `wait_end_of_query` is HTTP's, and no setting.
  const dropped = Object.keys(all).filter((name) => !isRestored(name) && name !== "wait_end_of_query");
  const span = new QuerySpan(options, "clickhouse", shapeOf(tokens), context.active());
  span.set({ [Attribute.namespace]: database });
  span.setTable(firstTable(tokens));
  span.setReplay({ sql, parameters, context: { database, settings, dropped } });
  return span;
}

function setSummary(span: QuerySpan | undefined, header: unknown): void {
  const { read_rows, read_bytes } = JSON.parse(String(header));
  span?.setCounters({ rowsScanned: Number(read_rows), bytesOpened: Number(read_bytes) });
}
