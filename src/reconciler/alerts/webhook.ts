import { codeOf } from "../../core/errors.js";
import { reveal, type Secret, unescaped } from "../../core/secret.js";

export const TIMEOUT_SECONDS = 10;
const MAX_RETRY_AFTER_SECONDS = 3600;

export interface Refusal {
  /** A status or an error code, and nothing else: messages and bodies can quote the URL, which is a secret. */
  failure: string;
  retryAfterSeconds?: number;
}

/** Undefined if the receiver took it. */
export async function postToWebhook(address: Secret, body: object, stop: AbortSignal): Promise<Refusal | undefined> {
  const url = new URL(reveal(address));
  const login = url.username || url.password ? Buffer.from(unescaped(`${url.username}:${url.password}`)) : undefined;
  // `fetch` refuses a URL with a login in it.
  url.username = url.password = "";
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const response = await fetch(url, {
      method: "POST",
      body: JSON.stringify(body),
      headers: {
        "Content-Type": "application/json",
        ...(login && { Authorization: `Basic ${login.toString("base64")}` }),
      },
      // A redirect would be followed with a GET, whose 200 would pass for a delivery.
      redirect: "manual",
      signal: AbortSignal.any([stop, timeout]),
    });
    await response.body?.cancel().catch(() => {});
    if (response.ok) return undefined;
    return { failure: `HTTP ${response.status}`, retryAfterSeconds: secondsOf(response.headers.get("Retry-After")) };
  } catch (error) {
    if (timeout.aborted) return { failure: `no answer in ${TIMEOUT_SECONDS} s` };
    return { failure: codeOf((error as Error).cause) ?? "the request was not completed" };
  }
}

/** The header holds either seconds or a date. */
function secondsOf(retryAfter: string | null): number | undefined {
  if (!retryAfter) return undefined;
  const seconds = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return seconds > 0 ? Math.min(seconds, MAX_RETRY_AFTER_SECONDS) : undefined;
}
