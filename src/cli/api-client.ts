import { messageOf, UsageError } from "../core/errors.js";
import { isRecord } from "../core/json.js";

const TIMEOUT_SECONDS = 30;

export interface ServiceRequest {
  /** Posted as JSON. */
  body?: object;
  seconds?: number;
}

export async function callService(
  url: string,
  path: string,
  { body, seconds = TIMEOUT_SECONDS }: ServiceRequest = {},
): Promise<Response> {
  if (!/^https?:\/\/[^@]*$/.test(url) || !URL.canParse(url)) {
    throw new UsageError("--url must be an address such as http://127.0.0.1:4318.");
  }
  const token = process.env.PRUNEWATCH_TOKEN?.trim();
  return fetch(url.replace(/\/*$/, "") + path, {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    signal: AbortSignal.timeout(seconds * 1000),
  }).catch((error: Error) => {
    const cause = messageOf(error.cause ?? error);
    throw new UsageError(`No service answers at ${url} (${cause}). Start it with prunewatch serve, or correct --url.`);
  });
}

/** Gets a report from the service. `field` is one that the report has, which tells it from another server's answer. */
export async function fetchReport<Report>(
  url: string,
  path: string,
  field: keyof Report & string,
  request?: ServiceRequest,
): Promise<Report> {
  const response = await callService(url, path, request);
  const answer: unknown = await response.json().catch(() => undefined);
  if (response.ok && isRecord(answer) && field in answer) return answer as Report;
  if (isRecord(answer) && typeof answer.message === "string") throw new UsageError(`${url}: ${answer.message}`);
  if (response.status === 503) throw new UsageError(`The service at ${url} is still starting. Try again shortly.`);
  throw new UsageError(`What answers at ${url} is not prunewatch (HTTP ${response.status}). Correct --url.`);
}
