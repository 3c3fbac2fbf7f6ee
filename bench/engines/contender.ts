/** A running engine with data in it. */
export interface Contender {
  /** As in prunewatch.yaml. */
  source: object;
  sql: string;
  /** Runs the query with pruning on and off, on a connection that is already open, and reads both results. */
  bare(): Promise<unknown>;
  stop(): unknown;
}
