import type { Json } from "./json.js";

export const MAX_REPLAY_BYTES = 256 * 1024;

/** All that a rerun needs, as carried by `prunewatch.query.replay`. It holds literals and is untrusted. */
export interface Replay {
  sql: string;
  parameters?: Parameter[];
  /** The engine's own record of the session: settings, views, macros. Without it no reported checksum is trusted. */
  context?: unknown;
}

/** Sent in place of a `Replay` by a client that knows the query cannot be replayed. */
export interface NoReplay {
  obstacle: string;
}

export interface Parameter {
  /** `"1"` for `$1` and for the first `?`; otherwise the parameter's name. */
  name: string;
  value: Json;
  /** The driver's type, when the application gave one. */
  type?: Json;
  /** The driver's method that bound the value, when it was a typed one such as `bindBigInt`. */
  method?: string;
}

/** What the application got, and from which data and engine. */
export interface Reported {
  snapshot?: string;
  checksum?: string;
  order?: string;
  rows?: number;
  engineVersion?: string;
}

/** The ways in which SQL hands an engine the keys to a store. */
const CREDENTIALS =
  /\bcreate\s+(or\s+replace\s+)?(\w+\s+)?secret\b|\bs3_(access_key_id|secret_access_key|session_token)\b|\bs3[an]?:\/\/[^/@\s'"]*:[^@\s'"]*@|\bx-amz-(credential|signature)=/i;

export const HOLDS_CREDENTIALS = "The query holds credentials, so its text is not kept.";

/** Takes SQL, or a `Replay` as JSON. */
export function holdsCredentials(text: string): boolean {
  return CREDENTIALS.test(text.replace(/\\[nrt]/g, " "));
}
