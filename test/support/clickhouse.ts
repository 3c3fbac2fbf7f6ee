import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import { installed } from "./installed.js";
import { listenOnLoopback } from "./ports.js";

const quoted = (value) => `'${value.replace(/[\\']/g, "\\$&")}'`;

/**
 * The real engine, from chdb, behind as much of ClickHouse's HTTP interface as its client uses. A process can have one.
 * It takes any password. The user `reader1` has `readonly = 1` in its profile, and `reader2` has 2.
 */
export async function startClickHouse(folder) {
  const { Session, drainPending } = createRequire(import.meta.url)(installed("clickhouse/node_modules/chdb"));
  const keeper = new Session(folder);
  const server = createServer(async (request, response) => {
    const parameters = Object.fromEntries(new URL(request.url, "http://localhost").searchParams);
    const { query, database, default_format = "TabSeparated", query_id, wait_end_of_query, ...settings } = parameters;
    const profile = /^reader(\d):/.exec(atob(request.headers.authorization?.slice("Basic ".length) ?? ""))?.[1];
    const session = new Session(folder);
    try {
      if (database) session.query(`USE \`${database}\``);
      if (profile) session.query(`SET readonly = ${profile}`);
      const entries = Object.entries(settings).map(([name, value]) => `${name} = ${quoted(value)}`);
      if (entries.length > 0) session.query(`SET ${entries}`);
      const result = await session.queryAsync(query ?? (await text(request)), { format: default_format });
      const summary = { read_rows: String(result.rowsRead), read_bytes: String(result.bytesRead) };
      response.writeHead(200, { "X-ClickHouse-Summary": JSON.stringify(summary) }).end(result.bytes());
    } catch (error) {
      response.writeHead(500).end(error.message.replace(/^.*?(?=Code: )/, ""));
    } finally {
      session.close();
    }
  });
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  const stop = async () => {
    server.close().closeAllConnections();
    await drainPending();
    keeper.close();
  };
  return { url, run: async (sql) => (await keeper.queryAsync(sql, { format: "TabSeparated" })).text(), stop };
}
