import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { listenOnLoopback } from "./ports.js";

export const SECRET_PATH = "/services/T000/B000/s3cr3t-t0ken";

/** Stands in for Slack. `answer` gives a status and headers, or nothing to leave the request hanging. */
export async function startWebhookSink(answer = () => [200]) {
  const sink = { answer, requests: [], taken: [] };
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "null");
    sink.requests.push({ at: Date.now(), path: request.url, headers: request.headers, body });
    const [status, headers] = sink.answer(body) ?? [];
    if (status === 200) sink.taken.push(body);
    if (status) response.writeHead(status, headers).end(status === 200 ? "ok" : `Cannot POST ${request.url}`);
  });
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}${SECRET_PATH}`;
  onTestFinished(() => void server.close().closeAllConnections());
  /** Waits for so many notices, and gives each as "status alert". */
  const until = async (amount) => {
    await vi.waitUntil(() => sink.taken.length >= amount, { timeout: 40_000 });
    return sink.taken.map(({ metadata: { event_payload: notice } }) => `${notice.status} ${notice.alert}`);
  };
  return Object.assign(sink, { url, until });
}
