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

/** Functions that take a login or a key: ClickHouse's for other stores, PostgreSQL's links, and ciphers. */
const TAKE_CREDENTIALS = [
  "(s3|gcs|oss|cosn|azureBlobStorage|(iceberg|deltaLake|hudi|paimon)(S3|Azure)?)(Cluster)?",
  "remote(Secure)?|mysql|postgresql|mongodb|redis|[jo]dbc|arrowFlight|ytsaurus|headers|dblink(_connect(_u)?|_exec)?",
  "(try|aes_|pgp_(sym|pub)_)?(en|de)crypt(_mysql|_bytea|_iv)?|crypt|hmac",
];

/** The ways in which SQL hands an engine a password or a key. */
const CREDENTIALS = new RegExp(
  [
    String.raw`\bcreate\s+(or\s+replace\s+)?(\w+\s+)?secret\b`,
    String.raw`\b(s3_|aws_)(access_key_id|secret_access_key|session_token)\b`,
    String.raw`\b(password|passwd|pwd|account_?key|x-(amz|goog)-(credential|signature))[\\"\x60]*\s*=`,
    "[?&](sig|(access_)?token|api_?key)=",
    String.raw`\bs3[an]?://[^/@\s'":]*:[^@\s'"]{0,1024}@|://[^/@\s'":]*:[^/@\s'"]*@`,
    String.raw`\b(${TAKE_CREDENTIALS.join("|")})[\\"\x60]*\s*\(`,
  ].join("|"),
  "i",
);

export const HOLDS_CREDENTIALS = "The query may hold credentials, so its text is not kept.";

/** Takes SQL, or a `Replay` as JSON. */
export function holdsCredentials(text: string): boolean {
  return CREDENTIALS.test(text.replace(/\\[nrt]/g, " "));
}
