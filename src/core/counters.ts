/** What one run of a query read. What the engine cannot tell is absent, never zero. */
export interface Counters {
  partitionsConsidered?: number;
  partitionsRead?: number;
  groupsConsidered?: number;
  groupsRead?: number;
  bytesOpened?: number;
  columns?: string[];
  rowsScanned?: number;
  rowsSurviving?: number[];
}
