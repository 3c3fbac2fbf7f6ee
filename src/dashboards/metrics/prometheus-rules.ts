import { stringify } from "yaml";
import type { AlertName, Signal } from "../../core/alert.js";
import { annotationsOf, type Rule, runbookUrl } from "../../reconciler/alerts/rules.js";
import { METRIC_PREFIX } from "./metrics.js";

const HEADER =
  "# Written by `prunewatch dashboards export`, from the thresholds under `alerts:` in the configuration.\n";

export function alertnameOf(name: AlertName): string {
  return `prunewatch_${name}`.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** Every process reports the whole store, so the rules take the `max`. A failed scrape or a restart ends no alert. */
const series = (signal: Signal): string => `max by (source, table) (last_over_time(${METRIC_PREFIX}${signal}[4m]))`;

export function prometheusRules(rules: Rule[], serviceUrl: string): string {
  const alerts = rules.map((rule) => ({
    alert: alertnameOf(rule.name),
    expr: rule.atLeast.map(([signal, least]) => `${series(signal)} >= ${least}`).join("\nand "),
    ...(rule.forSeconds > 0 && { for: `${Math.ceil(rule.forSeconds)}s` }),
    labels: { severity: rule.severity },
    annotations: annotationsOf(rule, "$value", serviceUrl),
  }));
  const down = {
    alert: alertnameOf("service_down"),
    expr: `absent(${METRIC_PREFIX}drill_id)`,
    for: "3m",
    labels: { severity: "page" },
    annotations: {
      summary: "prunewatch cannot be scraped",
      description:
        "No other alert can fire. Check the service, its store and the scrape's token. The runbook is also docs/runbook.md.",
      runbook_url: runbookUrl(serviceUrl, "service_down"),
    },
  };
  return HEADER + stringify({ groups: [{ name: "prunewatch", rules: [...alerts, down] }] }, { lineWidth: 0 });
}
