const DAY = 86_400;

export interface Retention {
  /** Also of what hangs on a span, such as its sample and verdict. */
  spansSeconds: number;
  /** Never less than that of the spans. */
  rollupsSeconds: number;
}

export const DEFAULT_RETENTION: Retention = { spansSeconds: 30 * DAY, rollupsSeconds: 400 * DAY };
