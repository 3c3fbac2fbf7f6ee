import { once } from "node:events";
import { createServer } from "node:net";

export async function listenOnLoopback(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), "close");
  return port;
}
