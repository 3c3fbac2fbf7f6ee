import { once } from "node:events";
import { createServer as createHttp1Server, type RequestListener, type Server, type ServerResponse } from "node:http";
import {
  createServer as createHttp2Server,
  type Http2Server,
  type Http2ServerResponse,
  type Http2Session,
} from "node:http2";
import type { AddressInfo } from "node:net";
import { refuseCall } from "../../collector/otlp/grpc.js";
import { codeOf, UsageError } from "../../core/errors.js";

const DRAIN_MS = 10_000;
/** Past the minute for which load balancers keep a connection, so that none reuses one as it closes. */
const KEEP_ALIVE_MS = 75_000;
const IDLE_SESSION_MS = 300_000;
const MAX_STREAMS = 128;
/** The default of 64 KiB would make a sender wait for the network many times in each batch. */
const WINDOW_BYTES = 4 * 2 ** 20;

/** A port that is taken at once, so that a clash is told at once. Until it has a handler, senders are asked to retry. */
export interface Listener {
  url: string;
  serve(handler: RequestListener): void;
  /** Finishes the requests that are under way. */
  close(): Promise<void>;
}

export function listenForHttp(host: string, port: number): Promise<Listener> {
  const server = createHttp1Server({ keepAliveTimeout: KEEP_ALIVE_MS });
  return listen(server, host, port, "--port", (isLate) =>
    isLate ? server.closeAllConnections() : server.closeIdleConnections(),
  );
}

export function listenForGrpc(host: string, port: number): Promise<Listener> {
  const sessions = new Set<Http2Session>();
  const server = createHttp2Server({
    settings: { maxConcurrentStreams: MAX_STREAMS, initialWindowSize: WINDOW_BYTES },
  });
  server.setTimeout(IDLE_SESSION_MS).on("session", (session) => {
    session.setLocalWindowSize(WINDOW_BYTES);
    sessions.add(session.on("close", () => sessions.delete(session)));
  });
  return listen(server, host, port, "--grpc-port", (isLate) => {
    for (const session of sessions) isLate ? session.destroy() : session.close();
  });
}

function askToRetry(_: unknown, response: ServerResponse | Http2ServerResponse): void {
  if ("stream" in response)
    refuseCall(response.stream, { status: 503, message: "The service is starting. Try again." });
  else response.writeHead(503, { "Retry-After": "1" }).end();
}

async function listen(
  server: Server | Http2Server,
  host: string,
  port: number,
  option: string,
  endConnections: (isLate: boolean) => void,
): Promise<Listener> {
  let handle: RequestListener = askToRetry;
  (server as Server).on("request", (request, response) => {
    // A sender that is never idle would otherwise hold up the drain.
    if (!server.listening) response.shouldKeepAlive = false;
    handle(request, response);
  });
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const code = codeOf(error);
    if (code === "EADDRINUSE") {
      throw new UsageError(`Port ${port} is in use. Stop what holds it, or choose another ${option}.`);
    }
    if (code === "EACCES") throw new UsageError(`Port ${port} needs privileges. Choose a ${option} above 1023.`);
    throw new UsageError(`Cannot listen on ${host} (${code}). Set listen.host to an address of this machine.`);
  });
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    serve(handler) {
      handle = handler;
    },
    async close() {
      const deadline = performance.now() + DRAIN_MS;
      const sweeper = setInterval(() => endConnections(performance.now() > deadline), 50);
      await once(server.close(), "close");
      clearInterval(sweeper);
    },
  };
}
