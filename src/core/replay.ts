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
