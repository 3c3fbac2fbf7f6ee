import type { AlertName, AlertSeverity, Signal } from "../../core/alert.js";

const MINUTE = 60;

export interface Thresholds {
  /** Without it, only a source whose traffic was steady can be silent. */
  silenceSeconds?: number;
  backlogSeconds?: number;
  coverageDrop?: number;
  bytesDrop?: number;
  disabled?: AlertName[];
}

/** The webhook, Prometheus and Grafana all alert by these. */
export interface Rule {
  name: AlertName;
  title: string;
  severity: AlertSeverity;
  /** The least value of each signal. All must be reached, and the first is the alert's value. */
  atLeast: [[Signal, number], ...[Signal, number][]];
  /** How long that must last. */
  forSeconds: number;
  unit: "count" | "seconds" | "ratio";
  summary(value: string): string;
  /** Set on the rules that the service itself watches for the webhook: what it means that the alert has ended. */
  ending?: string;
}

export function alertRules(thresholds: Thresholds = {}): Rule[] {
  const { silenceSeconds, backlogSeconds = 15 * MINUTE, coverageDrop = 0.25, bytesDrop = 0.8 } = thresholds;
  const rules: Rule[] = [
    {
      name: "mismatch",
      title: "Pruning gave a wrong answer",
      severity: "page",
      atLeast: [["paging_incidents", 1]],
      forSeconds: 0,
      unit: "count",
      summary: () => "A query's answer differs from its rerun with pruning off.",
    },
    {
      name: "false_metadata",
      title: "Metadata is false",
      severity: "warning",
      atLeast: [["warning_incidents", 1]],
      forSeconds: 0,
      unit: "count",
      summary: () => "The audit found a claim that the data contradicts. No sampled query has hit it yet.",
    },
    {
      name: "silent_collector",
      title: "Spans have stopped arriving",
      severity: "warning",
      atLeast: silenceSeconds
        ? [["silence_seconds", silenceSeconds]]
        : [
            ["silence_seconds", 15 * MINUTE],
            ["traffic_steady", 1],
          ],
      // After a restart, senders need a moment to come back.
      forSeconds: Math.min(5 * MINUTE, silenceSeconds ?? Infinity),
      unit: "seconds",
      summary: (time) => `No span has arrived for ${time}, so no query is being checked.`,
      ending: "Spans are arriving again, or the source has been gone for a week.",
    },
    {
      name: "growing_backlog",
      title: "Reruns are falling behind",
      severity: "warning",
      atLeast: [
        ["backlog_age_seconds", backlogSeconds],
        ["backlog_samples", 50],
        ["backlog_growth_samples", 0],
      ],
      forSeconds: Math.min(5 * MINUTE, backlogSeconds),
      unit: "seconds",
      summary: (time) => `The oldest sample has waited ${time} for its rerun, and the queue is not shrinking.`,
      ending: "The queue is shrinking, or is short again.",
    },
    {
      name: "shed_samples",
      title: "Samples are being dropped",
      severity: "warning",
      atLeast: [["recently_shed_samples", 1]],
      forSeconds: 5 * MINUTE,
      unit: "count",
      summary: (count) => `The backlog was full. Samples dropped without a rerun in the last half hour: ${count}.`,
      ending: "No sample has been dropped for half an hour.",
    },
    {
      name: "falling_coverage",
      title: "Coverage is falling",
      severity: "warning",
      atLeast: [["coverage_drop_ratio", coverageDrop]],
      forSeconds: 5 * MINUTE,
      unit: "ratio",
      summary: (share) => `A further ${share} of queries go unchecked, against the same shapes over the day before.`,
      ending: "Coverage no longer differs from the day before, or too few queries run to tell.",
    },
    {
      name: "unverified_drop",
      title: "Bytes read fell sharply, unverified",
      severity: "warning",
      atLeast: [["unverified_bytes_drop_ratio", bytesDrop]],
      forSeconds: 5 * MINUTE,
      unit: "ratio",
      summary: (share) => `A query shape reads ${share} less than it did, and no rerun or audit shows that it may.`,
      ending: "The drop has been verified, has reversed or has become the usual, or too few queries run to tell.",
    },
    {
      name: "drill",
      title: "This is a drill",
      severity: "drill",
      atLeast: [["drill_id", 1]],
      forSeconds: 0,
      unit: "count",
      summary: (id) =>
        `Drill ${id} planted a fault in scratch data, and it was caught. Nothing is wrong with your data.`,
    },
    {
      name: "webhook_failing",
      title: "The webhook does not take notices",
      severity: "warning",
      atLeast: [["undelivered_notice_age_seconds", 10 * MINUTE]],
      forSeconds: 0,
      unit: "seconds",
      summary: (time) => `A notice has waited ${time} to be delivered.`,
    },
    {
      name: "no_reconciler",
      title: "No reconciler is running",
      severity: "warning",
      atLeast: [["reconciler_absence_seconds", 10 * MINUTE]],
      forSeconds: 2 * MINUTE,
      unit: "seconds",
      summary: (time) => `Nothing has been rerun, audited or sent to the webhook for ${time}.`,
    },
  ];
  return rules.filter(({ name }) => !thresholds.disabled?.includes(name));
}

/** A row for each source or table where the rule's condition holds. */
export function holdingSql({ atLeast }: Rule): string {
  const reached = atLeast.map(([signal, least]) => `bool_or(signal = '${signal}' AND value >= ${least})`);
  return `SELECT source, table_name, max(value) FILTER (WHERE signal = '${atLeast[0][0]}') AS value
FROM prunewatch_views.signals GROUP BY source, table_name
HAVING ${reached.join(" AND ")}`;
}

export const RUNBOOK_PATH = "/runbook";

export function runbookUrl(serviceUrl: string, alert: AlertName): string {
  return `${serviceUrl}${RUNBOOK_PATH}#${alert.replaceAll("_", "-")}`;
}

const HUMANIZERS: Record<Rule["unit"], string> = {
  count: "",
  seconds: " | humanizeDuration",
  ratio: " | humanizePercentage",
};

/** Go templates, for Prometheus and Grafana. A table's name is users' text, so it stays in the labels. */
export function annotationsOf(
  { name, title, unit, summary }: Rule,
  value: string,
  serviceUrl: string,
): Record<string, string> {
  const description = summary(`{{ ${value}${HUMANIZERS[unit]} }}`);
  return { summary: title, description, runbook_url: runbookUrl(serviceUrl, name) };
}
