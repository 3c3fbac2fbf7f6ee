import type { Severity } from "./incident.js";

/** What alerts are decided on. Each is in the view `prunewatch_views.signals`, and is a gauge in `/metrics`. */
export const SIGNALS = {
  paging_incidents: "Open incidents with a mismatch, neither acknowledged nor silenced.",
  warning_incidents: "Open incidents of false metadata that no query has hit, neither acknowledged nor silenced.",
  muted_incidents: "Open incidents that are acknowledged or silenced.",
  silence_seconds: "Time since the last span of the source arrived.",
  traffic_steady: "1 if spans were arriving steadily up to the last one, and do not usually pause at that time.",
  backlog_samples: "Samples that await a verdict.",
  backlog_growth_samples: "How much the backlog has grown in the last half hour.",
  backlog_age_seconds: "How long the oldest sample has waited.",
  recently_shed_samples: "Samples that were dropped from a full backlog in the last half hour.",
  coverage_drop_ratio: "How far the checked share of queries is below that of the day before, on the same shapes.",
  unverified_bytes_drop_ratio: "The sharpest fall in the bytes read by one query shape that nothing has verified.",
  drill_id: "The number of a drill that caught its fault in the last five minutes, or 0.",
  undelivered_notice_age_seconds: "How long the oldest notice has waited for the webhook to take it.",
  reconciler_absence_seconds: "Time since a reconciler last measured the trends, which one does each minute.",
} as const;

export type Signal = keyof typeof SIGNALS;

export const ALERT_NAMES = [
  "mismatch",
  "false_metadata",
  "silent_collector",
  "growing_backlog",
  "shed_samples",
  "falling_coverage",
  "unverified_drop",
] as const;

/** The last three tell that alerting itself is broken, so only Prometheus and Grafana can raise them. */
export type AlertName = (typeof ALERT_NAMES)[number] | "drill" | "webhook_failing" | "no_reconciler" | "service_down";

export type AlertSeverity = Severity | "drill";

/** One message for the webhook. It holds names, but no literal and no value from the data. */
export interface Notice {
  /** What it is about. Notices with one key go out in order. */
  key: string;
  alert: AlertName;
  status: "firing" | "resolved";
  severity: AlertSeverity;
  /** In prunewatch's own words. */
  title: string;
  summary: string;
  source?: string;
  /** Users' text, each under a caption. */
  facts: Record<string, string>;
  incident?: number;
}
