export interface ClientOptions {
  /** The source in the service's configuration that holds this data. */
  source?: string;
  /** The collector. Default: `PRUNEWATCH_URL`, or `http://127.0.0.1:4318`. */
  url?: string;
  /** A token with the `send` role. Default: `PRUNEWATCH_TOKEN`. */
  token?: string;
  /** Your name for the data's physical arrangement, such as `sorted-by-day`. */
  layoutVersion?: string;
  /** Default: `OTEL_SERVICE_NAME`. */
  serviceName?: string;
  /** The share of queries that get a checksum and snapshot even where those are costly. Default: 0.01. */
  sampleRate?: number;
}
