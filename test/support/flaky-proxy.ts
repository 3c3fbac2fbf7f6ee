import { createServer, request } from "node:http";
import { listenOnLoopback } from "./ports.js";

export type Fate = "pass" | "drop" | "slow_down" | "break_off";

/** Stands before an S3 server on loopback. `fateOf` decides what becomes of each request. */
export async function startFlakyProxy(target: number) {
  const proxy = {
    port: 0,
    requests: [],
    fateOf: (_request): Fate => "pass",
    stop: () => server.close().closeAllConnections(),
  };
  const server = createServer((incoming, response) => {
    const { method, url: path, headers } = incoming;
    proxy.requests.push({ method, path, headers });
    const fate = proxy.fateOf(incoming);
    if (fate === "drop") return response.destroy();
    if (fate === "slow_down") return response.writeHead(503).end("<Error><Code>SlowDown</Code></Error>");
    const forwarded = request({ host: "127.0.0.1", port: target, method, path, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      if (fate === "pass") return answer.pipe(response);
      answer.once("data", (chunk) => response.write(chunk.subarray(0, 100), () => response.destroy()));
    });
    incoming.pipe(forwarded.on("error", () => response.destroy()));
  });
  proxy.port = await listenOnLoopback(server);
  return proxy;
}
