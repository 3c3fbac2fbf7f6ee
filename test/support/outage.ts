import { once } from "node:events";
import { connect, createServer } from "node:net";
import { freePort } from "./ports.js";

/** A second address for a test's server, which refuses connections until `up()`. */
export async function behindOutage(url) {
  const front = new URL(url);
  const { port } = front;
  front.port = String(await freePort());
  const server = createServer((socket) => {
    const back = connect(Number(port), "127.0.0.1");
    socket
      .on("error", () => back.destroy())
      .pipe(back.on("error", () => socket.destroy()))
      .pipe(socket);
  }).unref();
  return { url: front.href, up: () => once(server.listen(Number(front.port), "127.0.0.1"), "listening") };
}
