import { messageOf, UsageError } from "../core/errors.js";
import { isRecord } from "../core/json.js";

const TIMEOUT_MS = 30_000;

/** Gets a report from the service. `field` is one that the report has, which tells it from another server's answer. */
export async function fetchReport<Report>(url: string, path: string, field: keyof Report & string): Promise<Report> {
  if (!/^https?:\/\/[^@]*$/.test(url) || !URL.canParse(url)) {
    throw new UsageError("--url must be an address such as http://127.0.0.1:4318.");
  }
  const token = process.env.PRUNEWATCH_TOKEN?.trim();
  const response = await fetch(url.replace(/\/*$/, path), {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    const cause = messageOf(error.cause ?? error);
    throw new UsageError(`No service answers at ${url} (${cause}). Start it with prunewatch serve, or correct --url.`);
  });
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok && isRecord(body) && field in body) return body as Report;
  if (isRecord(body) && typeof body.message === "string") throw new UsageError(`${url}: ${body.message}`);
  if (response.status === 503) throw new UsageError(`The service at ${url} is still starting. Try again shortly.`);
  throw new UsageError(`What answers at ${url} is not prunewatch (HTTP ${response.status}). Correct --url.`);
}
