import { sql } from "kysely";
import type { Notice } from "../../core/alert.js";
import { formatDuration, percent } from "../../core/format.js";
import type { EventKind } from "../../core/incident.js";
import { type Place, recordHolding } from "../../store/alerts/holding.js";
import { type IncidentChange, takeIncidentChanges } from "../../store/alerts/incident-changes.js";
import { postNotices } from "../../store/alerts/outbox.js";
import type { Store } from "../../store/schema.js";
import { holdingSql, type Rule } from "./rules.js";

const FORMATS: Record<Rule["unit"], (value: number) => string> = {
  count: String,
  seconds: formatDuration,
  ratio: (value) => percent(value, 1),
};

export function firingNotice(rule: Rule, key: string, value: number, place?: Place): Notice {
  const { name: alert, severity, title, unit } = rule;
  const facts = { ...(place && { Source: place.source }), ...(place?.table_name && { Table: place.table_name }) };
  const summary = rule.summary(FORMATS[unit](value));
  return { key, alert, status: "firing", severity, title, summary, source: place?.source, facts };
}

/** Why an incident alerts once more. Notes stay out of it, since people may quote data in them. */
const REPEATS: Partial<Record<EventKind, string>> = {
  silenced: "its silence has run out",
  unmuted: "it was unmuted, or has got worse since it was acknowledged",
};

const resolved = (notice: Notice, summary: string): Notice => ({ ...notice, status: "resolved", summary });

/** Each incident is told of by itself, where Prometheus and Grafana can only count them. */
export function announceIncidents(store: Store, rules: Rule[]): Promise<void> {
  return store.transaction().execute(async (transaction) => {
    const changes = await takeIncidentChanges(transaction);
    await postNotices(
      transaction,
      changes.flatMap((change) => noticesOf(change, rules)),
    );
  });
}

function noticesOf(change: IncidentChange, rules: Rule[]): Notice[] {
  const { id, severity, cause, resolution, told_stage } = change;
  const rule = rules.find(({ name }) => name === (severity === "page" ? "mismatch" : "false_metadata"));
  if (!rule) return [];
  const notice = { ...firingNotice(rule, `incident:${id}`, 1, change), incident: id };
  const again = change.event && REPEATS[change.event];
  const firing = {
    ...notice,
    facts: {
      ...notice.facts,
      Cause: cause,
      ...(again && { Again: again }),
      Details: `prunewatch incidents show ${id}`,
    },
  };
  if (resolution === null) return [firing];
  return [...(told_stage ? [] : [firing]), resolved(notice, resolution)];
}

export async function announceThresholds(store: Store, rules: Rule[]): Promise<void> {
  for (const rule of rules) {
    const { name, forSeconds, ending } = rule;
    if (!ending) continue;
    await store.transaction().execute(async (transaction) => {
      const { rows } = await sql.raw<Place & { value: number }>(holdingSql(rule)).execute(transaction);
      const { due, ended } = await recordHolding(transaction, name, rows, forSeconds);
      await postNotices(transaction, [
        ...due.map((place) => firingNotice(rule, place.key, place.value, place)),
        ...ended.map((place) => resolved(firingNotice(rule, place.key, 0, place), ending)),
      ]);
    });
  }
}
